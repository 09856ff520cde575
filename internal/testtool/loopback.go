package testtool

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// InLoopbackOnly reports whether the test is in a network with only 127.0.0.1.
// If it is not, it runs the test again in one, servers and all.
func InLoopbackOnly(t *testing.T) bool {
	t.Helper()
	const marker = "GOLDPIN_TEST_LOOPBACK_ONLY"
	if os.Getenv(marker) != "" {
		return true
	}
	NeedRoot(t)
	Need(t, "ip", "unshare")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	again := exec.Command(Script(t, "loopback-only"), self, "-test.v", "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), marker+"=1")
	out, err := again.CombinedOutput()
	if t.Logf("%s", out); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("the test did not pass in a loopback-only network: %v", err)
	}
	return false
}
