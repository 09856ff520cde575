# goldpin digests, format 1. Written by `goldpin update`.
document_twins.yaml+e90b0e72c8:
  digest: sha256:e90b0e72c805fb9268eaebdcf35e780a9c29e9b5ca02057b78ca3931daa52e52
  object: document twins.yaml
document_twins.yaml+fadc80c4c7:
  digest: sha256:fadc80c4c76c46ebf2ed45d90a7d7ace6d40569e58000930ab1439e06cf78ff5
  object: document twins.yaml
document_twins.yaml+fadc80c4c7-2:
  digest: sha256:fadc80c4c76c46ebf2ed45d90a7d7ace6d40569e58000930ab1439e06cf78ff5
  object: document twins.yaml
