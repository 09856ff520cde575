name: Release
on:
  push:
    branches: [main]

concurrency: release
permissions: {}

jobs:
  # goldpin keeps its own release pull request, and after the merge tags it and drafts the release.
  draft:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    outputs:
      released: ${{ steps.goldpin.outputs.released }}
      tag: ${{ steps.goldpin.outputs.tag }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - id: goldpin
        uses: ./
        with:
          command: release

  # The release is published, and v0 moved, only once its binaries are there.
  publish:
    needs: draft
    if: needs.draft.outputs.released == 'true'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      TAG: ${{ needs.draft.outputs.tag }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: refs/tags/${{ needs.draft.outputs.tag }}
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean --timeout 60m
        env:
          GOFLAGS: -trimpath
          GORELEASER_CURRENT_TAG: ${{ needs.draft.outputs.tag }}
      - name: Upload and publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release upload "$TAG" --clobber dist/*.tar.gz dist/*.zip dist/checksums.txt .release/source.txt
          gh release edit "$TAG" --draft=false
      - name: Move the floating tag
        if: ${{ !contains(needs.draft.outputs.tag, '-') }}
        run: git push --force origin "HEAD:refs/tags/${TAG%%.*}"
