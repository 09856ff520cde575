package flux

import (
	"context"
	"slices"

	"github.com/goldpin/goldpin/internal/render/fleet"
)

// withLinkGaps tells of the links that an app is built through. `flux build` follows them, but no source's artifact has any.
func withLinkGaps(ctx context.Context, checkout *fleet.Checkout, apps []fleet.App) []fleet.App {
	for i, app := range apps {
		for _, link := range checkout.LinksOf(ctx, app) {
			apps[i].Gaps = append(slices.Clip(apps[i].Gaps), fleet.Gap{
				Why: "it is built through the link " + link + ", which Flux leaves out of its source",
				Fix: "name what the link leads to, or copy that in its place",
			})
		}
	}
	return apps
}
