image:
  repository: ghcr.io/acme/greeter
  tag: 6.1.0
replicas: 1
