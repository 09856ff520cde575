targets:
  web: {files: [apps/web.yaml]}
  worker: {files: [apps/worker.yaml]}
