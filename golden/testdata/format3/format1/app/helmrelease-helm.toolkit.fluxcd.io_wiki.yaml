# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: wiki
spec:
  values:
    extraObjects:
      - apiVersion: v1
        data:
          title: Wiki
        kind: ConfigMap
        metadata:
          name: wiki
      - apiVersion: v1
        data:
          password: aHVudGVyMg==
        kind: Secret
        metadata:
          name: wiki-db
  valuesFrom:
    - kind: Secret
      name: wiki-values
      valuesKey: prod.yaml
