apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop, namespace: argocd}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source:
    repoURL: https://git.example.com/acme/fleet
    path: charts/shop
    helm:
      valueFiles: [/values/prod.yaml]
  syncPolicy:
    automated: {prune: true}
