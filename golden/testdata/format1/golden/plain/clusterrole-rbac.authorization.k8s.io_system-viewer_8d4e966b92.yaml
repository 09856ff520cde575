# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  creationTimestamp: null
  name: system:Viewer
rules: []
