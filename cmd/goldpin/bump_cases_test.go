package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// savedAs applies the header lines that say how a case's files were saved.
func savedAs(header map[string]string, text string) string {
	if header["final-newline"] == "no" {
		text = strings.TrimSuffix(text, "\n")
	}
	if header["eol"] == "crlf" {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if header["bom"] == "yes" {
		text = "\ufeff" + text
	}
	return text
}

// Each case runs with no git repository, producer or token.
func TestBumpLocalPassesEveryPinCase(t *testing.T) {
	names, _ := filepath.Glob("../../internal/pin/testdata/cases/*.txtar")
	if len(names) == 0 {
		t.Fatal("no cases")
	}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(name), func(t *testing.T) {
			header, given, want := map[string]string{}, map[string]string{}, map[string]string{}
			for line := range strings.Lines(string(archive.Comment)) {
				key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
				header[key] = value
			}
			for _, file := range archive.Files {
				if rest, isWanted := strings.CutPrefix(file.Name, "want/"); isWanted {
					want["in/"+rest] = savedAs(header, string(file.Data))
				} else if given[file.Name] = string(file.Data); strings.HasPrefix(file.Name, "in/") {
					given[file.Name] = savedAs(header, string(file.Data))
				}
			}
			p := newBumpProject(t, given)
			p.env = map[string]string{"GITHUB_API_URL": p.server.URL}
			p.goldpin(exitDone, "bump", "--local", "in", "--to", header["to"], "--sha="+header["sha"])
			for name, text := range given {
				if _, changes := want[name]; changes {
					text = want[name]
				}
				if diff := cmp.Diff(text, p.read(name)); diff != "" {
					t.Errorf("%s (-want +got):\n%s", name, diff)
				}
			}
			if requests := p.server.Requests(); len(requests) > 0 {
				t.Errorf("it used the network: %v", requests)
			}
		})
	}
}
