package shiptest

import (
	"path/filepath"
	"testing"

	"github.com/goldpin/goldpin/internal/testtool"
)

// BenchmarkCachedAction runs a check by itself, and as the action's two steps with the binary in the tool cache.
func BenchmarkCachedAction(b *testing.B) {
	binary, j := testtool.Binary(b), newJob(b, testtool.Root())
	server := serve(b, releaseOf(b, j.action), publish(b, j.action, map[string]string{hostArchive: read(b, binary)}))
	producer := shell{copyStory(b), append(noForge(b), "INPUT_COMMAND=check", "GITHUB_OUTPUT="+filepath.Join(b.TempDir(), "outputs"))}
	producer.run(b, binary, "update")
	action := func(b *testing.B) {
		cached, log, err := j.install(b, server)
		if err != nil {
			b.Fatalf("%v\n%s", err, log)
		}
		producer.run(b, "bash", "-c", `"$0" action`, cached)
	}
	action(b)

	b.Run("command", func(b *testing.B) {
		for b.Loop() {
			producer.run(b, binary, "check")
		}
	})
	b.Run("action", func(b *testing.B) {
		for b.Loop() {
			action(b)
		}
	})
}
