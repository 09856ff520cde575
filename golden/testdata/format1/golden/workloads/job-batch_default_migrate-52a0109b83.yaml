# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/run: once
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: migrate
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: migrate
  name: migrate-52a0109b83
  namespace: default
spec:
  template:
    metadata:
      labels:
        app.kubernetes.io/component: job
        app.kubernetes.io/instance: migrate
        app.kubernetes.io/managed-by: goldpin
        app.kubernetes.io/name: migrate
    spec:
      containers:
        - args:
            - --to
            - "0042"
          command:
            - migrate
          envFrom:
            - secretRef:
                name: db
            - configMapRef:
                name: settings
          image: ghcr.io/acme/migrate:2.0.0
          name: migrate
      restartPolicy: Never
