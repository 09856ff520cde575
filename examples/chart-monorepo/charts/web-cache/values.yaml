image: ghcr.io/acme/web-cache:2.3.0
replicas: 1
