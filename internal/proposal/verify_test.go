package proposal

import "testing"

// Each branch is written with markers that hold, as anyone could who runs goldpin with another edit.
func TestVerifyGoesByTheFilesAndNotByTheMarkers(t *testing.T) {
	for name, change := range map[string]func(Files){
		"":               func(Files) {},
		"a further file": func(edited Files) { edited["new.yaml"] = []byte("x") },
		"a further line": func(edited Files) { edited["b.yaml"] = append(edited["b.yaml"], "x\n"...) },
		"a file less":    func(edited Files) { delete(edited, "b.yaml") },
	} {
		w, written := newWorld(t), bump("1.1.0")
		written.Edit = func(given Files) (Files, error) {
			edited, err := bump("1.1.0").Edit(given)
			change(edited)
			return edited, err
		}
		head := w.run(written, Created).Commit
		w.repo.Commit("main", "Beside the pin", files{"a.yaml": pinFile("1.0.0", "top", "TOP")})
		client, base, err := w.connect()
		w.equal(err, nil)
		commit, wrong, err := Verify(w.Context(), client, base, bump("1.1.0"), head)
		if err != nil || (wrong == "") != (name == "") || (commit.SHA == head) != (name == "") {
			t.Errorf("%s: %q, %v", name, wrong, err)
		}
	}
}
