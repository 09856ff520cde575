package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// trustSetting has git accept a checkout that belongs to another user.
const trustSetting = "safe.directory"

// configuring guards the several variables that make one setting.
var configuring sync.Mutex

// Trust has every git that this process starts accept the checkout that holds dir, whoever owns it, provided that it lies in
// the workspace. It changes no config file.
func Trust(workspace, dir string) {
	top, _ := findCheckout(dir)
	workspace, _ = filepath.EvalSymlinks(workspace) // one that is not there holds nothing
	if rest, err := filepath.Rel(workspace, top); top == "" || err != nil || !filepath.IsLocal(rest) {
		return
	}
	configuring.Lock()
	defer configuring.Unlock()
	for _, variable := range configVariables(os.Environ(), [2]string{trustSetting, filepath.ToSlash(top)}) {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value) // it fails only for a name that cannot be set
	}
}

// configVariables returns the variables that add settings to those of an environment. The count comes last, so that they
// can be set one by one.
func configVariables(environment []string, settings ...[2]string) (variables []string) {
	n, _ := strconv.Atoi(valueIn(environment, "GIT_CONFIG_COUNT")) // unset is none
	for i, setting := range settings {
		variables = append(variables, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", n+i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n+i, setting[1]))
	}
	return append(variables, fmt.Sprint("GIT_CONFIG_COUNT=", n+len(settings)))
}

// TrustIn returns the variables that pass on the folders which an environment trusts, and none of its other settings.
func TrustIn(environment []string) []string {
	var settings [][2]string
	for _, variable := range environment {
		if name, isTrust := strings.CutSuffix(variable, "="+trustSetting); isTrust && strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
			settings = append(settings, [2]string{trustSetting, valueIn(environment, strings.Replace(name, "KEY", "VALUE", 1))})
		}
	}
	return configVariables(nil, settings...)
}

// valueIn returns a variable's last value, which is the one that a program gets.
func valueIn(environment []string, name string) (value string) {
	for _, variable := range environment {
		if found, isIt := strings.CutPrefix(variable, name+"="); isIt {
			value = found
		}
	}
	return value
}
