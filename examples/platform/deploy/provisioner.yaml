# yaml-language-server: $schema=../../../schema/workload.schema.json
schemaVersion: 0.17.1
context: {namespace: mail, reconcileInterval: 10m, healthCheckWindow: 5m}
workloads:
  - name: provisioner
    kind: job
    image: ghcr.io/acme/provisioner:1.4.0
    env:
      MAIL_DOMAIN: acme.example
      ADMIN_PASSWORD: {secret: mail-admin, key: password}
