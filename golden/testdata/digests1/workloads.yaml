schemaVersion: 1.4.0
context: {namespace: default, reconcileInterval: 10m, healthCheckWindow: 5m}
workloads:
  - name: provisioner
    kind: job
    image: ghcr.io/acme/provisioner:1.4.0
  - name: migrate
    kind: job
    run: once
    image: ghcr.io/acme/migrate:2.0.0
    command: [migrate]
    args: [--to, 0042]
    envFrom: [{secret: db}, {configMap: settings}]
  - name: report
    kind: cronjob
    schedule: "0 3 * * *"
    image: ghcr.io/acme/report:1.0.0
    ttlSecondsAfterFinished: 7200
    claims:
      - {name: reports.acme.example, mountPath: /out}
      - {name: reports.acme.example, mountPath: /templates, subPath: templates, readOnly: true}
  - name: web
    kind: deployment
    image: ghcr.io/acme/web:3.1.0
    replicas: 0
    serviceAccount: web
    networks: [storage, "edge/public@eth1"]
    env:
      A_URL: https://$(HOST):$(PORT)
      PORT: 8080
      HOST: {configMap: settings, key: host}
      TOKEN: {secret: web, optional: true}
      DEBUG: off
      EMPTY: ""
    resources:
      requests: {cpu: 250m, memory: 64Mi}
      limits: {cpu: 1}
    ports: [{name: http, port: 8080, servicePort: 80}, 9090, {port: 5353, protocol: UDP}]
    probes:
      readiness: /ready
      liveness: {port: http, periodSeconds: 20}
      startup: {command: [test, -f, /tmp/up], failureThreshold: 30}
    patch:
      spec:
        strategy: {type: Recreate}
        template:
          spec:
            containers:
              - name: web
                securityContext: {runAsNonRoot: true}
  - name: db
    kind: statefulset
    image: ghcr.io/acme/db:16.2
    replicas: 3
    ports: [5432]
