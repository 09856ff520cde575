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
