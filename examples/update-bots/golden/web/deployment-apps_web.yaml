# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - image: ghcr.io/acme/web:2.3.0
          name: main
