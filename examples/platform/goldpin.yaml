# yaml-language-server: $schema=../../schema/goldpin.schema.json
targets:
  provisioner: {workload: deploy/provisioner.yaml}
pins:
  - key: schema-version
downstream:
  - {dir: ../mail-provisioner}   # on GitHub: acme/mail-provisioner
