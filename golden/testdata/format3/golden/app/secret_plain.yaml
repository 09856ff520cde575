# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  password: sha256:cfedbd71fee15afe88ce732f08890680eec05e29df7d7b41fa608d4345440503
immutable: true
kind: Secret
metadata:
  annotations:
    acme.io/mirrored: "true"
    argocd.argoproj.io/sync-wave: "-1"
  creationTimestamp: null
  name: plain
sops:
  age:
    - recipient: age1example
  mac: ENC[AES256_GCM,data:bWFj,type:str]
