on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5 # act copies the folder in its place
      - uses: goldpin/goldpin@v0
        continue-on-error: true
        with: {command: check, working-directory: bad}
      - id: check
        uses: goldpin/goldpin@v0
        with: {command: check, working-directory: platform}
      - if: failure()
        env:
          REPORT: changed=${{ steps.check.outputs.changed }} outcome=${{ steps.check.outcome }}
        run: echo "$REPORT"
