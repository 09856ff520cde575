name: goldpin
on: pull_request

permissions:
  contents: read
  pull-requests: write

jobs:
  goldpin:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: goldpin/goldpin@v0
        with:
          changed: true
          check-version: true
