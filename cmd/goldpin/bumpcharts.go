package main

import (
	"context"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/goldpin/goldpin/internal/chartpush"
	"github.com/goldpin/goldpin/internal/diag"
	"github.com/goldpin/goldpin/release"
	"github.com/goldpin/goldpin/schema"
)

// mostVersionsSought bounds the requests for a unit whose releases all date from before release.publish.
const mostVersionsSought = 10

// latestInRegistry returns the last of the versions that the unit's registry does not lack, or nil.
func (a *app) latestInRegistry(ctx context.Context, unit *schema.Config, versions []*semver.Version) (*semver.Version, error) {
	for _, version := range slices.Backward(versions[max(len(versions)-mostVersionsSought, 0):]) {
		lacking, err := chartpush.FindLacking(ctx, unit, version)
		if err != nil || lacking == "" {
			return version, err
		}
		if version == versions[len(versions)-1] {
			a.out.Warn(notInRegistry(lacking))
		}
	}
	return nil, nil
}

// requireInRegistry refuses a version that was asked for, if consumers could not pull it.
func requireInRegistry(ctx context.Context, released release.Released) error {
	lacking, err := chartpush.FindLacking(ctx, released.Unit, released.Version)
	if err == nil && lacking != "" {
		return diag.List{notInRegistry(lacking)}
	}
	return err
}

func notInRegistry(address string) diag.Diagnostic {
	return diag.Diagnostic{Code: "registry", Problem: "the registry lacks " + address + ", so no consumer is moved to it", Remedy: "push it, or let `goldpin release` do so"}
}
