# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: provisioner
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: provisioner
  name: provisioner
  namespace: default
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
        - image: ghcr.io/acme/provisioner:1.4.0
          name: provisioner
      restartPolicy: Never
  ttlSecondsAfterFinished: 3600
