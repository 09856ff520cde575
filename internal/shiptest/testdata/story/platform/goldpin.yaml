targets:
  provisioner: {workload: provisioner.yaml}
pins:
  - key: schema-version
downstream:
  - {dir: ../consumer}
