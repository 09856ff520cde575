schemaVersion: 0.17.1
context: {namespace: mail, reconcileInterval: 10m, healthCheckWindow: 5m}
workloads:
  - name: provisioner
    kind: job
    image: registry.example/acme/provisioner:1.4.0
