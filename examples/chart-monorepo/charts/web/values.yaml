image: ghcr.io/acme/web:2.3.0
replicas: 1
