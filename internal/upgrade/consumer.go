package upgrade

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/goldpin/goldpin/internal/deployed"
	"github.com/goldpin/goldpin/internal/installation"
	"github.com/goldpin/goldpin/internal/pin"
)

// Consumer is a consumer's files at its base, and the edit that the follow-up makes.
type Consumer struct {
	// Paths lists every file, sorted. Read is called from one goroutine at a time.
	Paths []string
	Read  func(path string) ([]byte, error)
	// AtHand reports whether reading a file costs no request. Without it, none does.
	AtHand func(path string) bool
	Edited pin.Files
	Pins   []pin.Pin
	// URL is the repository's web address, or "" for a folder.
	URL string
	// Branches are the names that Argo CD may give the base. Without them, they are HEAD, main and master.
	Branches []string
}

// These bound what is read of one consumer.
const (
	maxRequests = 500
	maxBytes    = 48 << 20
	maxRounds   = 4
)

// The reasons for which nothing is known of a consumer's overlays. Each is a clause that is safe to show.
var (
	errRequests = fmt.Errorf("reading its other files would take more than %d requests", maxRequests)
	errBytes    = fmt.Errorf("its manifests hold more than %d MiB", maxBytes>>20)
	errRead     = errors.New("one of its files cannot be read")
	errRounds   = errors.New("its overlays need too many files that are not YAML")
)

// reader gathers a consumer's files.
type reader struct {
	consumer       Consumer
	repository     deployed.Repository
	requests, size int
}

func newReader(consumer Consumer, pins []pin.Pin) *reader {
	r := &reader{consumer: consumer, repository: deployed.Repository{
		Paths: consumer.Paths, Files: pin.Files{}, Edited: consumer.Edited, URL: consumer.URL, Branches: consumer.Branches,
	}}
	if consumer.Branches == nil {
		r.repository.Branches = []string{"HEAD", "main", "master"}
	}
	for _, p := range pins {
		r.repository.Pinned = append(r.repository.Pinned, p.File)
		for _, release := range p.Releases {
			r.repository.Pinned = append(r.repository.Pinned, release.File)
		}
	}
	slices.Sort(r.repository.Pinned)
	r.repository.Pinned = slices.Compact(r.repository.Pinned)
	return r
}

func (r *reader) isCostly(name string) bool {
	_, isRead := r.repository.Files[name]
	return !isRead && r.consumer.AtHand != nil && !r.consumer.AtHand(name)
}

func (r *reader) read(names []string) error {
	return r.readIf(names, func(string, []byte) bool { return true })
}

// readSurveyed reads those of the paths that may include or patch a release. It searches the JSON that costs no request.
func (r *reader) readSurveyed(paths []string) error {
	names := filtered(paths, func(name string) bool { return deployed.IsSurveyed(name) || deployed.IsJSON(name) && !r.isCostly(name) })
	return r.readIf(names, func(name string, data []byte) bool {
		return !deployed.IsJSON(name) || deployed.HasDeployersObject(data)
	})
}

// survey also reads the JSON that costs a request, as far as the other files apply it.
func (r *reader) survey() (*deployed.Survey, error) {
	for {
		survey := deployed.NewSurvey(r.repository)
		unread := filtered(survey.AppliedJSON(), r.isCostly)
		if err := r.read(unread); err != nil || len(unread) == 0 {
			return survey, err
		}
	}
}

// readIf keeps the files that matter. It sends no request if it could not send them all.
func (r *reader) readIf(names []string, matters func(name string, data []byte) bool) error {
	if r.requests += len(filtered(names, r.isCostly)); r.requests > maxRequests {
		return errRequests
	}
	for _, name := range names {
		if _, isRead := r.repository.Files[name]; isRead {
			continue
		}
		data, err := r.consumer.Read(name)
		if err != nil {
			return errRead
		} else if !matters(name, data) {
			continue
		}
		if bytes.HasPrefix(data, []byte("# goldpin golden, format ")) {
			data = nil // it repeats what other files hold
		}
		if r.size += len(data); r.size > maxBytes {
			return errBytes
		}
		r.repository.Files[name] = data
	}
	return nil
}

func filtered[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return !keep(one) })
}

// find works out what the edit reaches. With an error, it has what the pins' own files tell.
func (d *Describer) find(ctx context.Context, r *reader) (deployed.Found, error) {
	if err := r.read(r.repository.Pinned); err != nil {
		return deployed.Found{}, err
	}
	pinned := r.repository
	pinned.Files, pinned.Paths = maps.Clone(pinned.Files), pinned.Pinned
	err := r.readSurveyed(r.consumer.Paths)
	var found deployed.Found
	if err == nil {
		found, err = d.findInRounds(ctx, r)
	}
	if err == nil {
		return found, nil
	}
	if survey := deployed.NewSurvey(pinned); survey.IsPlain() {
		found, _ = deployed.Find(ctx, survey) // it has nothing to build
	}
	return found, err
}

// findInRounds starts a child only if there is something to build. The child names the further files that it needs.
func (d *Describer) findInRounds(ctx context.Context, r *reader) (deployed.Found, error) {
	survey, err := r.survey()
	if err != nil {
		return deployed.Found{}, err
	} else if survey.IsPlain() {
		return deployed.Find(ctx, survey)
	}
	wanted := survey.Inputs()
	for range maxRounds {
		if err := r.read(wanted); err != nil {
			return deployed.Found{}, err
		}
		found, err := d.builds.get(fingerprintOf(r.repository), func() (deployed.Found, error) { return installation.Find(ctx, r.repository) })
		if wanted = found.Wanted; err != nil || len(wanted) == 0 {
			return found, err
		}
	}
	return deployed.Found{}, errRounds
}

// ValuesDigest changes when any values do that a consumer's notes depend on. It builds nothing, and of the files that
// would cost a request it reads only the kustomizations and what the values are made from.
func (d *Describer) ValuesDigest(_ context.Context, consumer Consumer) (digest string) {
	pins := filtered(consumer.Pins, func(p pin.Pin) bool { return p.Moved() && p.Version != nil && len(p.Releases) > 0 })
	if len(pins) == 0 {
		return ""
	}
	var seen []string
	for _, p := range pins {
		for _, release := range p.Releases {
			if key := fingerprint(p.Old, p.Version, release); !slices.Contains(seen, key) {
				seen, digest = append(seen, key), digest+key
			}
		}
	}
	// What cannot be read is left out: the notes then have a gap, and are made again.
	r := newReader(consumer, pins)
	_ = r.read(r.repository.Pinned)
	_ = r.readSurveyed(filtered(consumer.Paths, func(name string) bool { return !r.isCostly(name) }))
	_ = r.read(filtered(consumer.Paths, deployed.IsKustomization))
	inputs := deployed.NewSurvey(r.repository).Inputs()
	if inputs == nil {
		return digest
	}
	_ = r.read(inputs)
	for _, name := range inputs {
		digest += fingerprint(name, r.repository.Files[name])
	}
	return digest
}

func fingerprint(parts ...any) string {
	encoded, _ := json.Marshal(parts) // plain data always encodes
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// fingerprintOf takes the files one by one, since they may be large.
func fingerprintOf(repository deployed.Repository) string {
	sums := make(pin.Files, len(repository.Files))
	for name, data := range repository.Files {
		sum := sha256.Sum256(data)
		sums[name] = sum[:]
	}
	repository.Files = sums
	return fingerprint(repository)
}
