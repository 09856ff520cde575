#!/usr/bin/env bash
# Prints the checksum of each file that the binary is built from. A release
# publishes this list as source.txt, and install.sh compares its own with it.
set -euo pipefail
cd "$(dirname "$0")/.."

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

# On Windows, sha256sum marks each name with a star.
find go.mod go.sum cmd golden internal release schema -name testdata -prune -o -type f ! -name '*_test.go' -print0 |
  LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | sed 's/ \*/  /'
