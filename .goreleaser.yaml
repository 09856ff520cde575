version: 2
project_name: goldpin

env:
  - CGO_ENABLED=0

before:
  hooks:
    - bash .ci/prepare-release

builds:
  - main: ./cmd/goldpin
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# action/install.sh depends on these names.
archives:
  - name_template: "goldpin_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - NOTICE
      - README*
      - {src: .release/completions/*, dst: completions}

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: .release/source.txt

# goldpin writes the notes and makes the release; the workflow uploads these files to it.
changelog:
  disable: true
release:
  disable: true
