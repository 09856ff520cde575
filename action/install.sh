#!/usr/bin/env bash
# Puts the goldpin of this copy of the action in the tool cache, and sets the output "binary".
#
# The runner does not reliably tell a composite action its ref, and the copy has
# no .git. So the copy names its latest release, and that release's binary is
# used only if it was built from the same source. Runs on macOS's bash 3.2 too.
set -euo pipefail

release=0.0.0 # each release pull request sets this
downloads=${GOLDPIN_DOWNLOAD_URL:-https://github.com/goldpin/goldpin/releases/download}/v$release

fail() {
  echo "::error title=goldpin::$*"
  exit 3
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c1-64
}

fetch() {
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 \
    --speed-limit 10000 --speed-time 20 --output "$work/$1" "$downloads/$1"
}

published_checksum() {
  awk -v name="$1" '$2 == name { print $1 }' "$work/checksums.txt"
}

build() {
  local reason=$1
  command -v go >/dev/null ||
    fail "$reason, and there is no Go on PATH to build goldpin with. Use a release's tag or commit, or set up Go first."
  echo "::warning title=goldpin::$reason, so goldpin is built from source, which takes minutes."
  CGO_ENABLED=0 GOOS='' GOARCH='' GOWORK=off go build -mod=readonly -buildvcs=false \
    -ldflags "-s -w -X main.version=$release+source.${source_sum:0:12}" -o "$work/$program" ./cmd/goldpin ||
    fail "The build failed. It needs the Go version in goldpin's go.mod, and access to Go modules."
}

unpack() {
  [[ $(sha256 <"$work/$archive") == "$(published_checksum "$archive")" ]] ||
    fail "$archive does not match its checksum, so it was not run. Run the job again; if this repeats, distrust the download."
  (
    cd "$work"
    if [[ $os == windows ]]; then unzip -q "$archive" "$program"; else tar -xzf "$archive" "$program"; fi
  )
  echo "Installed goldpin $release, which was built from the same source as this copy of the action."
}

install() {
  if ! fetch checksums.txt; then
    build "Release v$release is absent or out of reach"
  elif [[ $(published_checksum source.txt) != "$source_sum" ]]; then
    build "This ref's source is not that of release v$release"
  elif [[ -z $(published_checksum "$archive") ]]; then
    build "Release v$release has no binary for $os/$arch"
  elif ! fetch "$archive"; then
    build "$archive is absent or out of reach"
  else
    unpack
  fi
}

case $RUNNER_OS in
  Windows) os=windows program=goldpin.exe format=zip ;;
  macOS) os=darwin program=goldpin format=tar.gz ;;
  *) os=$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS") program=goldpin format=tar.gz ;;
esac
case $RUNNER_ARCH in
  X64) arch=amd64 ;;
  *) arch=$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_ARCH") ;;
esac
archive=goldpin_${release}_${os}_$arch.$format

cd "$(dirname "$0")/.."
source_sum=$(bash action/source.sh | sha256)
cache=${RUNNER_TOOL_CACHE:-$RUNNER_TEMP}/goldpin/$release-${source_sum:0:16}/$os-$arch

if [[ ! -f $cache/$program ]]; then
  mkdir -p "$cache" || fail "The tool cache is not writable. Set RUNNER_TOOL_CACHE to a folder that is."
  work=$(mktemp -d "$cache/partial.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  install
  # A rename, so that a job sharing the cache never sees half a binary.
  mv -f "$work/$program" "$cache/$program"
fi
echo "binary=$cache/$program" >>"$GITHUB_OUTPUT"
