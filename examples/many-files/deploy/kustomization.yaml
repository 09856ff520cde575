resources:
  - cache.yaml
  - greeter.yaml
