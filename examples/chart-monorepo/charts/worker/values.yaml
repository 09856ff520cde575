image: ghcr.io/acme/worker:2.3.0
replicas: 1
