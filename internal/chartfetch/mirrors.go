package chartfetch

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/goldpin/goldpin/internal/diag"
)

const mirrorsVariable = "GOLDPIN_CHART_MIRRORS"

// mirrors are in the order of their from, longest first.
type mirrors []mirror

type mirror struct{ from, to string }

func parseMirrors(text string) (mirrors, error) {
	var all mirrors
	for i, pair := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if pair = strings.TrimSpace(pair); pair == "" {
			continue
		}
		from, to, _ := strings.Cut(pair, "=")
		from, to = strings.TrimSpace(from), strings.TrimSpace(to)
		if parsed, err := url.Parse(to); err != nil || !isFetchable(parsed) || !strings.Contains(from, "://") {
			return nil, diag.New(diag.Position{}, "usage", fmt.Sprintf("entry %d of %s is not FROM=TO, with two URLs", i+1, mirrorsVariable), // it may hold a password
				"write it like https://charts.example.com=https://mirror.example.com/charts")
		}
		all = append(all, mirror{from, to})
	}
	slices.SortStableFunc(all, func(a, b mirror) int { return len(b.from) - len(a.from) })
	return all, nil
}

func isFetchable(u *url.URL) bool {
	return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https" || u.Scheme == ociScheme)
}

// rewrite returns where a URL is to be fetched from. Its credentials do not go along to a mirror.
func (m mirrors) rewrite(original *url.URL) *url.URL {
	bare := *original
	bare.User = nil
	for _, mirror := range m {
		rest, found := strings.CutPrefix(bare.String(), mirror.from)
		endsInHost := strings.Count(mirror.from, "/") == 2 && !strings.HasSuffix(mirror.from, "/")
		if !found || endsInHost && !strings.HasPrefix(rest+"/", "/") {
			continue
		}
		to := mirror.to
		if strings.HasSuffix(mirror.from, "/") || strings.HasPrefix(rest, "/") {
			to, rest = strings.TrimSuffix(to, "/")+"/", strings.TrimPrefix(rest, "/")
		}
		// The rest is not the user's, and must not lengthen the mirror's host.
		if rewritten, err := url.Parse(to + rest); err == nil && strings.Count(to, "/") > 2 {
			return rewritten
		}
	}
	return original
}
