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
      - if: github.event_name == 'push'
        uses: googleapis/release-please-action@v4
      - uses: actions/checkout@v5
      - uses: goldpin/goldpin@v0
        with:
          downstream-token: ${{ secrets.DOWNSTREAM_TOKEN }}
