# goldpin golden, format 3. Written by `goldpin update`; not for deploying.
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
          password: sha256:324d4b17300db3eb4db44551f36808c9048b13a799a0b8c5b2ee333cac5ea773
        kind: Secret
        metadata:
          name: wiki-db
  valuesFrom:
    - kind: Secret
      name: wiki-values
      valuesKey: prod.yaml
