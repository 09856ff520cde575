# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    goldpin/context-digest: sha256:4730c55e8f3d377245726157f7096b51461af22937bd0ff5e9fef80c155f5930
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: provisioner
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: provisioner
  name: provisioner
  namespace: mail
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: job
        app.kubernetes.io/instance: provisioner
        app.kubernetes.io/managed-by: goldpin
        app.kubernetes.io/name: provisioner
    spec:
      containers:
        - env:
            - name: ADMIN_PASSWORD
              valueFrom:
                secretKeyRef:
                  key: password
                  name: mail-admin
            - name: MAIL_DOMAIN
              value: acme.example
          image: ghcr.io/acme/provisioner:1.4.0
          name: provisioner
      restartPolicy: Never
  ttlSecondsAfterFinished: 3600
