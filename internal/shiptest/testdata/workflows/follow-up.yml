on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5 # act copies the folder in its place
      - id: job-token
        uses: goldpin/goldpin@v0
        continue-on-error: true
        with: {command: bump, working-directory: platform, to: 0.17.1}
      - id: bump
        uses: goldpin/goldpin@v0
        with:
          command: bump
          working-directory: platform
          to: 0.17.1
          downstream-token: ${{ secrets.DOWNSTREAM_TOKEN }}
      - env:
          REPORT: |
            with the job's token: ${{ steps.job-token.outcome }} ${{ steps.job-token.outputs.pull-requests }}
            opened number ${{ fromJSON(steps.bump.outputs.pull-requests)[0].number }}
        run: echo "$REPORT"
