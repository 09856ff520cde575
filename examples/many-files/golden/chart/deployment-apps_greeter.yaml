# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    helm.sh/chart: greeter-999.999.999
  name: greeter
spec:
  replicas: 1
  selector:
    matchLabels:
      app: greeter
  template:
    metadata:
      labels:
        app: greeter
    spec:
      containers:
        - image: ghcr.io/acme/greeter:999.999.999
          name: main
