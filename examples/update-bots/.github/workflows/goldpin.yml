name: goldpin
on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: write
  pull-requests: write

jobs:
  goldpin:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: goldpin/goldpin@v0
        with:
          commit: true
          # Checks start by themselves only for a commit made with a token other than the workflow's.
          token: ${{ secrets.GOLDPIN_TOKEN || github.token }}
