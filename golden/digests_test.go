package golden

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/goldpin/goldpin/internal/render/rendertest"
)

// If this fails, users' digests would no longer be read: mend the code, or add a format. Never touch the fixture.
func TestDigestsOfFormat1Hold(t *testing.T) {
	request := requestFor(t, "testdata/digests1")
	checked, err := Check(t.Context(), request)
	want := []Target{
		{Name: "plain", Hash: "sha256:937031cc229007d9ca051d88c405115cfc007046542a5c46077df3624ab6170f"},
		{Name: "twins", Hash: "sha256:bf86375482d214e8a82f513b598fd23dce4a4458aa4d3b50e0df6db3887e2cf4"},
		{Name: "workloads", Hash: "sha256:7929255733df92e46848ad7fc87a976661f04ee2071263e0b67a511e86491b14"},
	}
	if diff := cmp.Diff(want, checked.Targets); err != nil || diff != "" {
		t.Error(err, diff)
	}
	request.Config.Golden.Dir = "fresh"
	update, err := Prepare(t.Context(), request)
	if err != nil || len(update.Writes) != 3 {
		t.Fatal(len(update.Writes), err)
	}
	for name, content := range update.Writes {
		if stored := rendertest.Read(t, "testdata/digests1", strings.Replace(name, "fresh", "golden", 1)); stored != string(content) {
			t.Errorf("%s is now:\n%s", name, content)
		}
	}
}

func TestDigestsCountDocumentsThatAreAlike(t *testing.T) {
	dir := rendertest.Unpack(t, "-- goldpin.yaml --\n{targets: {t: {files: [a.yaml]}}, golden: {store: digests}}\n-- a.yaml --\nv: 1\n---\nv: 2\n---\nv: 2\n")
	if update, err := Prepare(t.Context(), requestFor(t, dir)); err != nil || update.Apply() != nil {
		t.Fatal(err)
	}
	for values, want := range map[string][]State{"2 1 2": nil, "1 2": {Obsolete}, "1 2 2 2": {Missing}, "1 1 2": {Changed}, "3": {Changed, Obsolete, Obsolete}} {
		rendertest.Write(t, dir, "a.yaml", "v: "+strings.ReplaceAll(values, " ", "\n---\nv: "))
		result, err := Check(t.Context(), requestFor(t, dir))
		if err != nil {
			t.Fatal(err)
		}
		var got []State
		for _, difference := range result.Targets[0].Differences {
			got = append(got, difference.State)
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%s: %v, want %v", values, got, want)
		}
	}
}

// Whatever a file holds, the reader either refuses it or gives entries that read back as themselves.
func FuzzDigestsReader(f *testing.F) {
	for _, target := range []string{"plain", "twins"} {
		data, err := os.ReadFile("testdata/digests1/golden/" + target + "/digests.yaml")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := decodeStored("digests.yaml", data)
		if err != nil || !file.isDigests {
			return
		}
		if file.parse(); file.damage != nil {
			return
		}
		again, err := decodeStored("digests.yaml", file.above(file.body))
		if again.parse(); err != nil || again.damage != nil || !bytes.Equal(again.body, file.body) {
			t.Errorf("%q is read back as %q: %v %v", file.body, again.body, err, again.damage)
		}
	})
}
