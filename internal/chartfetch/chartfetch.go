// Package chartfetch downloads charts from HTTP repositories and OCI registries, through a cache on disk.
//
// A renderer asks its tree, and adds what was resolved to its output:
//
//	chart, err := tree.Charts.Get(ctx, chartfetch.Request{Repository: url, Name: name, Version: "^1.2", At: position})
//	output.Resolved = append(output.Resolved, chart.Resolved...)
//
// `update` records Resolved beside the target's goldens, and later trees of that target give the same versions again.
// Get is safe for concurrent use. It fails with ErrOff without `fetch: true`, with a diag.List for a request that makes
// no sense or a download past a limit, and otherwise with an *Error. An archive has not been unpacked: load it within the loader's limits.
package chartfetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/diag"
)

// ErrOff is the answer of a tree that may not fetch.
var ErrOff = errors.New("goldpin fetches no chart without `fetch: true` in its config")

// Request names a chart. Digest wins over Version, and that over Tag. With none of them it is the newest version.
type Request struct {
	// Repository is an http://, https:// or oci:// URL, or @NAME for one that Helm has added.
	Repository string
	// Name may be empty for a registry, whose URL then ends in it.
	Name string
	// Version is a version or a range.
	Version string
	// Tag and Digest are for registries. A tag that is no version may move, and is recorded as a range is.
	Tag, Digest string
	// Filter, if set, leaves a range only the versions or tags that it matches.
	Filter *regexp.Regexp
	// At is where the chart is asked for.
	At diag.Position
}

// Chart is a fetched chart. Callers share its Archive, so none may change it.
type Chart struct {
	Archive []byte
	// Version is as the repository spells it.
	Version string
	// Digest is that of the OCI manifest, as sha256:HEX. A chart from an HTTP URL has none.
	Digest string
	// Resolved has an entry if another day could give another answer.
	Resolved []Resolution
}

// Charts fetches for one target. A nil one fetches nothing.
type Charts struct {
	recorded []Resolution
	given    []Answer
}

// New returns Charts that keep to what was recorded, as far as a request admits it.
func New(recorded []Resolution) *Charts { return &Charts{recorded: recorded} }

// Get returns a chart, from the cache if it can. It shares answers with all calls under one WithSession.
func (c *Charts) Get(ctx context.Context, request Request) (Chart, error) {
	if c == nil {
		return Chart{}, ErrOff
	}
	if c.given != nil {
		return c.findGiven(request)
	}
	s := sessionOf(ctx)
	from, err := s.locate(request)
	if err != nil {
		return Chart{}, err
	}
	chart, err := c.get(ctx, s, from, request)
	if err != nil {
		return Chart{}, cmp.Or(ctx.Err(), explain(from, request, err))
	}
	return chart, nil
}

func (c *Charts) get(ctx context.Context, s *session, from location, request Request) (chart Chart, err error) {
	resolved := Resolution{Repository: from.written, Chart: from.name}
	switch {
	case request.Digest != "":
		return s.chart(ctx, from, request.Digest)
	case request.Version == "" && IsExact(request.Tag):
		return s.chart(ctx, from, request.Tag)
	case request.Version == "" && request.Tag != "":
		resolved.Tag = request.Tag
		chart, err = s.tagged(ctx, from, request.Tag, recordedDigest(c.recorded, resolved))
		resolved.Digest = chart.Digest
	case IsExact(request.Version):
		return s.chart(ctx, from, strings.TrimLeft(request.Version, "= "))
	default:
		resolved.Range = cmp.Or(request.Version, "*")
		version, err := c.choose(ctx, s, from, resolved, request)
		if err != nil {
			return Chart{}, err
		}
		if chart, err = s.chart(ctx, from, version); err != nil {
			return Chart{}, err
		}
	}
	resolved.Version = chart.Version
	chart.Resolved = []Resolution{resolved}
	return chart, err
}

// choose returns the recorded version that a range admits, or else the newest.
func (c *Charts) choose(ctx context.Context, s *session, from location, wanted Resolution, request Request) (string, error) {
	constraint, err := semver.NewConstraint(wanted.Range)
	if err != nil {
		return "", diag.New(request.At, "value", fmt.Sprintf("%q is neither a version nor a range of %s", wanted.Range, from.name), `write it like "1.2.3" or "^1.2"`)
	}
	admits := func(version *semver.Version) bool {
		return constraint.Check(version) && (request.Filter == nil || request.Filter.MatchString(version.Original()))
	}
	if version := recordedVersion(c.recorded, wanted, admits); version != "" {
		return version, nil
	}
	offered, err := s.versions(ctx, from)
	if err != nil {
		return "", err
	}
	if version := newest(offered, admits); version != "" {
		return version, nil
	}
	return "", errNoSuchVersion
}

// IsExact reports whether a text names one version, and is no range.
func IsExact(version string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(strings.TrimLeft(fromTag(version), "= "), "v"))
	return err == nil
}

func newest(versions []string, admits func(*semver.Version) bool) string {
	var best *semver.Version
	for _, text := range versions {
		if version, err := semver.NewVersion(text); err == nil && admits(version) && (best == nil || version.GreaterThan(best)) {
			best = version
		}
	}
	if best == nil {
		return ""
	}
	return best.Original()
}

// spelling returns how a repository writes a version: 1.2.3 may be v1.2.3 there, or 1.2.3+build.
func spelling(offered []string, version string) string {
	wanted, err := semver.NewVersion(version)
	for _, text := range offered {
		if text == version {
			return text
		}
	}
	return newest(offered, func(v *semver.Version) bool {
		return err == nil && v.Equal(wanted) && (wanted.Metadata() == "" || wanted.Metadata() == v.Metadata())
	})
}
