# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 1
  selector:
    matchLabels:
      app: worker
  template:
    metadata:
      labels:
        app: worker
    spec:
      containers:
        - image: ghcr.io/acme/worker:1.1.0
          name: main
