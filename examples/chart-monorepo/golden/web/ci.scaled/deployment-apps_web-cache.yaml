# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
# dependency: "web-cache" "999.999.999"
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    helm.sh/chart: web-cache-999.999.999
  name: web-cache
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web-cache
  template:
    metadata:
      labels:
        app: web-cache
    spec:
      containers:
        - image: ghcr.io/acme/web-cache:2.3.0
          name: main
