# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  digest: "1491932707"
kind: ConfigMap
metadata:
  name: context
  namespace: mail
