package forgetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
)

var pullOrItsMerge = regexp.MustCompile(`/pulls/\d+(/merge)?$`)

// awaitConflictSearch holds back a reply by which Gitea may still be looking for conflicts, until it has finished.
// It looks after each push and each change to a branch's rules, and on a busy machine for longer than the client waits.
// The reply stays as it is, so the client still has to ask again.
func awaitConflictSearch(reply *http.Response) error {
	if !pullOrItsMerge.MatchString(reply.Request.URL.Path) {
		return nil
	}
	body, err := io.ReadAll(reply.Body)
	if err = errors.Join(err, reply.Body.Close()); err != nil {
		return err
	}
	reply.Body = io.NopCloser(bytes.NewReader(body))
	var says struct {
		State, Message   string
		Mergeable, Draft bool
	}
	_ = json.Unmarshal(body, &says) // a merge's reply is empty
	if says.State == "open" && !says.Draft && !says.Mergeable || says.Message == "Please try again later" {
		if out, err := exec.Command(server.script, "flush", server.dir).CombinedOutput(); err != nil {
			return fmt.Errorf("gitea-server flush: %w\n%s", err, out)
		}
	}
	return nil
}
