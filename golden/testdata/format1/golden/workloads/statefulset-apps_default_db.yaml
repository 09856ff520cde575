# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: statefulset
    app.kubernetes.io/instance: db
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: db
  name: db
  namespace: default
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/component: statefulset
      app.kubernetes.io/instance: db
      app.kubernetes.io/name: db
  serviceName: db
  template:
    metadata:
      labels:
        app.kubernetes.io/component: statefulset
        app.kubernetes.io/instance: db
        app.kubernetes.io/managed-by: goldpin
        app.kubernetes.io/name: db
    spec:
      containers:
        - image: ghcr.io/acme/db:16.2
          name: db
          ports:
            - containerPort: 5432
              name: tcp-5432
              protocol: TCP
