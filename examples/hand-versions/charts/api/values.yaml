image: ghcr.io/acme/api:2.3.0
replicas: 1
