package manifest

import (
	"math"
	"strconv"
	"strings"

	"github.com/goldpin/goldpin/internal/lazyregexp"
)

var decimal = lazyregexp.New(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)

// resolvePlain gives an unquoted scalar its YAML 1.1 type, which is the one Kubernetes' tools see.
func resolvePlain(text string) any {
	if value, isOther := resolveOther(text); isOther {
		return value
	}
	return text
}

// resolveOther is resolvePlain for what is not text. Asking it allocates nothing for what is.
func resolveOther(text string) (value any, isOther bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, true
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return false, true
	case ".nan", ".NaN", ".NAN":
		return math.NaN(), true
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF":
		return math.Inf(1), true
	case "-.inf", "-.Inf", "-.INF":
		return math.Inf(-1), true
	}
	if strings.IndexByte("+-.0123456789", text[0]) < 0 {
		return nil, false
	}
	return resolveNumber(text)
}

func resolveNumber(text string) (value any, isNumber bool) {
	digits := text
	if text[0] != '.' {
		digits = strings.ReplaceAll(text, "_", "")
	}
	if whole, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return whole, true
	}
	if huge, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return float64(huge), true
	}
	if decimal.MatchString(digits) {
		if number, err := strconv.ParseFloat(digits, 64); err == nil {
			return Number(number), true
		}
	}
	return nil, false
}

// Number returns a float as a tree holds it: an int64 if it is whole.
func Number(number float64) any {
	if number == math.Trunc(number) && math.Abs(number) < math.MaxInt64 {
		return int64(number)
	}
	return number
}
