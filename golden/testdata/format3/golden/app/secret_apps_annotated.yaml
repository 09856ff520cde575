# goldpin golden, format 3. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  password: sha256:37c5d7697c52ce0fdc5025396b941366b43b42f5831bc4d3ff30c7b80b68d448
kind: Secret
metadata:
  annotations:
    helm.sh/hook: pre-install
    helm.sh/resource-policy: keep
    kapp.k14s.io/original: sha256:a7b2a5864201e553711f0ea08844ba4c5894f6c24b7ef943cabbf3ee452c58e6
    kubectl.kubernetes.io/last-applied-configuration: sha256:e3fe350af44616d450f5c2fb19ce104986651118939a7fb060af10c6040c1cf4
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    app: web
  name: annotated
  namespace: apps
type: Opaque
