targets:
  app: {files: [objects.yaml]}
