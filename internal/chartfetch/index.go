package chartfetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxIndexSeparators bounds the values in an index, and so the memory that parsing it takes.
const maxIndexSeparators = 2_000_000

// index is what a repository's index.yaml says of each chart.
type index map[string][]listing

type listing struct {
	Version, Digest string
	URLs            []string
}

func downloadIndex(ctx context.Context, from location) (index, error) {
	file := from.url.JoinPath("index.yaml")
	data, err := from.download(ctx, file, maxIndex, true)
	if err != nil {
		return nil, err
	}
	if bytes.Count(data, []byte("\n"))+bytes.Count(data, []byte(",")) > maxIndexSeparators {
		return nil, limitError(fmt.Sprintf("its index has more lines and commas than the limit of %d", maxIndexSeparators))
	}
	var content struct{ Entries index }
	err = yaml.Unmarshal(data, &content)
	// Helm skips an odd entry too. The parser's words would quote a page that the reader of a log may have no right to.
	if _, onlyOddEntries := errors.AsType[*yaml.TypeError](err); err != nil && !onlyOddEntries || content.Entries == nil {
		return nil, fmt.Errorf("%s is not the index of a chart repository", shown(file))
	}
	return content.Entries, nil
}

func (i index) versions(chart string) (versions []string) {
	for _, listed := range i[chart] {
		if len(listed.URLs) > 0 {
			versions = append(versions, listed.Version)
		}
	}
	return versions
}

// downloadListed fetches a version from where the repository's index says that it is.
func (s *session) downloadListed(ctx context.Context, from location, version string) (Chart, error) {
	index, err := s.index(ctx, from)
	if err != nil {
		return Chart{}, err
	}
	if version = spelling(index.versions(from.name), version); version == "" {
		return Chart{}, errNoSuchVersion
	}
	listed := index[from.name][slices.IndexFunc(index[from.name], func(l listing) bool { return l.Version == version && len(l.URLs) > 0 })]
	file, err := url.Parse(listed.URLs[0])
	if err != nil || file.IsAbs() && !isFetchable(file) {
		return Chart{}, errors.New("the index gives no URL for it that goldpin can fetch")
	}
	if file.Scheme == ociScheme {
		return pullListed(ctx, from.settings, file, version)
	}
	if file.IsAbs() {
		file = from.settings.mirrors.rewrite(file)
	} else if file = from.url.ResolveReference(file); file.RawQuery == "" && sameOrigin(file, from.url) {
		file.RawQuery = from.url.RawQuery // a signature, as a rule
	}
	archive, err := from.download(ctx, file, maxArchive, false)
	switch sum := strings.ToLower(strings.TrimPrefix(listed.Digest, "sha256:")); {
	case err != nil:
		return Chart{}, err
	case sum != "" && sum != hexSum(archive):
		return Chart{}, fmt.Errorf("%s does not have the digest that the index gives", shown(file))
	case !bytes.HasPrefix(archive, []byte("\x1f\x8b")): // such as a proxy's page, which must not stay in the cache
		return Chart{}, fmt.Errorf("%s is not a chart's archive", shown(file))
	}
	return Chart{Archive: archive, Version: version}, nil
}

// pullListed is for an index that points into a registry, with oci://HOST/PATH/NAME:TAG.
func pullListed(ctx context.Context, settings *settings, address *url.URL, version string) (Chart, error) {
	folder, last := path.Split(address.Path)
	last, digest, hasDigest := strings.Cut(last, "@")
	name, reference, hasTag := strings.Cut(last, ":")
	if hasDigest {
		reference = digest
	} else if !hasTag {
		reference = version
	}
	address.Path, address.RawPath = strings.TrimRight(folder, "/"), ""
	chart, err := pull(ctx, settings.locate(address, name), reference)
	chart.Version = version
	return chart, err
}
