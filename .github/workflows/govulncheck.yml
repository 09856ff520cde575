name: govulncheck
# It asks the Go vulnerability database, so it is no part of .ci/run, and can fail on a day when no code changed.
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  govulncheck:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      # The newest, since an old one cannot read code for a newer Go.
      - run: go run golang.org/x/vuln/cmd/govulncheck@latest ./...
