# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  replicas: 1
  selector:
    matchLabels:
      app: cache
  template:
    metadata:
      labels:
        app: cache
    spec:
      containers:
        - image: docker.io/library/redis:6.1.0
          name: main
