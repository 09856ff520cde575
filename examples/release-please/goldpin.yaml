targets:
  context: {exec: [sh, render.sh]}
version:
  - {files: [package.json], path: version}
release: {by: external}
pins:
  - key: schema-version
downstream: [acme/mail-provisioner]
