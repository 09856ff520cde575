package proposal

import (
	"regexp"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/forge"
	"github.com/goldpin/goldpin/internal/forge/github"
	"github.com/goldpin/goldpin/internal/forge/githubtest"
)

type files = githubtest.Files

const changelog = "CHANGELOG.md"

var (
	id         = ID{Purpose: FollowUp, Producer: "acme/platform"}
	ours       = id.Branch()
	pinPattern = regexp.MustCompile(`pin: \S+`)
)

// pinFile has room above and below its pin for changes that git merges cleanly.
func pinFile(version string, replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace("top\n-\nabove\npin: " + version + "\nbelow\n--\nbottom\n")
}

// bump raises every pin, as a follow-up does.
func bump(version string) Request {
	to := semver.MustParse(version)
	return Request{
		ID: id, Version: to, Title: "Bump to " + version, Body: "Moves to " + version, Message: "Bump to " + version, NeverLower: true,
		Edit: func(given Files) (Files, error) {
			edited := Files{}
			for path, content := range given {
				edited[path] = pinPattern.ReplaceAllFunc(content, func(pin []byte) []byte {
					if semver.MustParse(string(pin[len("pin: "):])).GreaterThan(to) {
						return pin
					}
					return []byte("pin: " + version)
				})
			}
			return edited, nil
		},
	}
}

// release sets the version and adds a changelog entry, as a release pull request does.
func release(version string, bullets ...string) Request {
	request := bump(version)
	request.NeverLower, request.Generated, request.Body = false, []string{changelog}, strings.Join(bullets, "\n")
	request.Edit = func(given Files) (Files, error) {
		return Files{
			"a.yaml":  pinPattern.ReplaceAll(given["a.yaml"], []byte("pin: "+version)),
			changelog: append([]byte("## "+version+"\n"+request.Body+"\n\n"), given[changelog]...),
		}, nil
	}
	return request
}

type world struct {
	*testing.T
	server *githubtest.Server
	repo   *githubtest.Repo
}

func newWorld(t *testing.T) *world {
	server := githubtest.New(t, githubtest.Options{})
	return &world{t, server, server.AddRepo("acme/app", files{"a.yaml": pinFile("1.0.0"), "b.yaml": "pin: 1.0.0\n", "notes.txt": "1\n2\n3\n"})}
}

func (w *world) connect() (Forge, *Base, error) {
	client, err := github.New(github.Options{URL: w.server.URL, Tokens: forge.StaticToken(githubtest.Token)})
	if err != nil {
		return nil, nil, err
	}
	base, err := ReadBase(w.Context(), client, forge.Repository{Repo: w.repo.Name(), DefaultBranch: "main"}, "",
		func(path string) bool { return strings.HasSuffix(path, ".yaml") || path == changelog })
	return client, base, err
}

func (w *world) try(request Request) (Report, error) {
	client, base, err := w.connect()
	if err != nil {
		return Report{}, err
	}
	applied, err := Reconcile(w.Context(), client, base, request)
	if err != nil {
		return Report{}, err
	}
	return applied.Report()
}

// run expects an outcome, no forced push, and that a rerun writes nothing.
func (w *world) run(request Request, want Outcome) Report {
	w.Helper()
	w.server.ResetLog()
	report, err := w.try(request)
	if err != nil || report.Outcome != want {
		w.Fatalf("got %s (%s), %v; want %s", report.Outcome, report.Reason, err, want)
	}
	writes := w.server.Writes()
	for _, write := range writes {
		if strings.Contains(write.Body, `"force":true`) || !want.Writes() {
			w.Errorf("%s: %s %s", want, write, write.Body)
		}
	}
	if _, err := w.try(request); err != nil || len(w.server.Writes()) != len(writes) {
		w.Fatalf("the rerun made %v: %v", w.server.Writes()[len(writes):], err)
	}
	return report
}

func (w *world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("(-want +got)\n%s", diff)
	}
}

// merges expects the open pull request to give these files, by each of the methods.
func (w *world) merges(want files, methods ...githubtest.MergeMethod) {
	w.Helper()
	for _, method := range methods {
		got, err := w.repo.TryMerge(w.repo.OpenPulls()[0].Number, method)
		if err != nil {
			w.Fatalf("%s: %v", method, err)
		}
		for path, content := range want {
			w.equal(got[path], content)
		}
	}
}

func (w *world) mergeCommits() int {
	count := 0
	for _, commit := range w.repo.Log("main", ours) {
		count += len(commit.Parents) - 1
	}
	return count
}

func (w *world) onBranch(sha string) bool {
	for _, commit := range w.repo.Log("main", ours) {
		if commit.SHA == sha {
			return true
		}
	}
	return false
}
