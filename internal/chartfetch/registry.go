package chartfetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

const (
	maxManifest = 4 << 20
	maxTags     = 100_000
)

// A tag holds no plus, so Helm writes an underscore.
func toTag(version string) string { return strings.ReplaceAll(version, "+", "_") }
func fromTag(tag string) string   { return strings.ReplaceAll(tag, "_", "+") }

// connect uses the library under Helm's own client, which can neither be cancelled nor list a tag such as v1.2.3.
func (l location) connect() (*remote.Repository, error) {
	repository, err := remote.NewRepository(l.url.Host + "/" + strings.TrimPrefix(l.url.Path, "/"))
	if err != nil {
		return nil, err
	}
	logins, err := l.settings.logins()
	if err != nil {
		return nil, err
	}
	client := &auth.Client{Client: l.client(), Cache: l.settings.tokens, Credential: func(ctx context.Context, host string) (auth.Credential, error) {
		login, err := credentials.Credential(logins)(ctx, host)
		if err != nil { // it may quote the password
			err = fmt.Errorf("cannot read the credentials for %s that Helm or Docker has", host)
		}
		return login, err
	}}
	if password, ok := l.user.Password(); ok {
		client.Credential = auth.StaticCredential(repository.Reference.Registry, auth.Credential{Username: l.user.Username(), Password: password})
	}
	repository.Client, repository.PlainHTTP = client, l.isPlainHTTP()
	return repository, nil
}

func listTags(ctx context.Context, from location) ([]string, error) {
	repository, err := from.connect()
	if err != nil {
		return nil, err
	}
	return withRetries(ctx, func(ctx context.Context) (versions []string, err error) {
		err = repository.Tags(ctx, "", func(tags []string) error {
			for _, tag := range tags {
				versions = append(versions, fromTag(tag))
			}
			if len(versions) > maxTags {
				return limitError(fmt.Sprintf("it has more tags than the limit of %d", maxTags))
			}
			return nil
		})
		return versions, err
	})
}

// pullVersion lists the tags only if none is spelled as the version is.
func (s *session) pullVersion(ctx context.Context, from location, version string) (Chart, error) {
	chart, err := pull(ctx, from, version)
	if !errors.Is(err, errdef.ErrNotFound) || isDigest(version) {
		return chart, err
	}
	offered, _ := s.versions(ctx, from) // without them, the first answer stands
	if other := spelling(offered, version); other != "" && other != version {
		return pull(ctx, from, other)
	}
	return chart, err
}

// pull fetches the chart at a tag or a digest. Each part is checked against its own digest.
func pull(ctx context.Context, from location, reference string) (Chart, error) {
	repository, err := from.connect()
	if err != nil {
		return Chart{}, err
	}
	return withRetries(ctx, func(ctx context.Context) (Chart, error) {
		manifest, digest, err := pullManifest(ctx, repository, toTag(reference))
		if err != nil {
			return Chart{}, err
		}
		layer, err := chartLayer(manifest)
		if err != nil {
			return Chart{}, err
		}
		chart := Chart{Version: fromTag(reference), Digest: digest}
		if chart.Archive, err = pullBlob(ctx, repository, layer, maxArchive); err != nil || IsExact(reference) {
			return chart, err
		}
		config, err := pullBlob(ctx, repository, manifest.Config, maxManifest)
		var metadata struct{ Version string }
		_ = json.Unmarshal(config, &metadata) // one that Helm did not push names none
		chart.Version = metadata.Version
		return chart, err
	})
}

func pullManifest(ctx context.Context, repository *remote.Repository, reference string) (manifest ocispec.Manifest, digest string, err error) {
	described, body, err := repository.FetchReference(ctx, reference)
	if err != nil {
		return manifest, "", err
	}
	defer func() { _ = body.Close() }()
	data, err := readAtMost(body, described.Size, maxManifest)
	if err == nil && (described.Digest.Algorithm().FromBytes(data) != described.Digest || json.Unmarshal(data, &manifest) != nil) {
		err = errors.New("its manifest is damaged")
	}
	return manifest, described.Digest.String(), err
}

func chartLayer(manifest ocispec.Manifest) (ocispec.Descriptor, error) {
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return layer.MediaType == registry.ChartLayerMediaType || layer.MediaType == registry.LegacyChartLayerMediaType
	})
	if i < 0 {
		return ocispec.Descriptor{}, errors.New("what the registry has there is no Helm chart")
	}
	return manifest.Layers[i], nil
}

func pullBlob(ctx context.Context, repository *remote.Repository, blob ocispec.Descriptor, limit int64) ([]byte, error) {
	if blob.Digest.Validate() != nil {
		return nil, errors.New("its manifest is damaged")
	}
	body, err := repository.Fetch(ctx, blob)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	data, err := readAtMost(body, blob.Size, limit)
	if err == nil && blob.Digest.Algorithm().FromBytes(data) != blob.Digest {
		err = errors.New("what the registry sent does not have the digest that its manifest gives")
	}
	return data, err
}
