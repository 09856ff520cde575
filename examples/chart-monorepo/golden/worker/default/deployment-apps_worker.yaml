# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    helm.sh/chart: worker-999.999.999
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
        - image: ghcr.io/acme/worker:2.3.0
          name: main
