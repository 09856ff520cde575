version:
  - {files: [action/install.sh], match: "release={version}"}
release:
  paths: [action, action.yml, cmd, golden, internal, release, schema, go.mod, go.sum, Dockerfile]
  # The release workflow publishes the draft once the binaries are uploaded.
  stopAfter: draft
