on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5 # act copies the folder in its place
      - id: update
        uses: goldpin/goldpin@v0
        with: {command: update, working-directory: platform}
      - id: check
        uses: goldpin/goldpin@v0
        with: {command: check, working-directory: platform, args: provisioner}
      - id: bump
        uses: goldpin/goldpin@v0
        with: {command: bump, working-directory: platform, to: 0.17.1}
      - id: odd
        uses: goldpin/goldpin@v0
        continue-on-error: true
        with: {command: check, working-directory: platform, args: '"; $(touch ran) #'}
      - env:
          REPORT: |
            update changed=${{ steps.update.outputs.changed }}
            check changed=${{ steps.check.outputs.changed }} hashes=${{ steps.check.outputs.hashes }}
            bump changed=${{ steps.bump.outputs.changed }} version=${{ steps.bump.outputs.version }}
            odd=${{ steps.odd.outcome }}
        run: |
          echo "$REPORT"
          cat consumer/.github/workflows/release.yml
          test -z "$(find . -name ran)"
