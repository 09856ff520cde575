apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec:
  interval: 10m
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/shop
  prune: true
  targetNamespace: shop
  postBuild:
    substitute: {SIZE: 10Gi}
