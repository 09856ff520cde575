apiVersion: v1
kind: Secret
metadata:
  name: annotated
  namespace: apps
  labels: {app: web}
  annotations:
    helm.sh/hook: pre-install
    helm.sh/resource-policy: keep
    kapp.k14s.io/original: '{"stringData":{"password":"hunter2"}}'
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"hunter2"}}'
    kustomize.toolkit.fluxcd.io/prune: disabled
type: Opaque
stringData: {password: hunter2}
---
apiVersion: v1
kind: Secret
metadata:
  name: misplaced
  stringData: {password: hunter2}
stringdata: {password: hunter2, empty: ""}
---
# Nothing more is hidden in this one, so its golden has format 1.
apiVersion: v1
kind: Secret
metadata:
  name: plain
  creationTimestamp: null
  annotations: {argocd.argoproj.io/sync-wave: "-1", acme.io/mirrored: "true"}
immutable: true
stringData: {password: "ENC[AES256_GCM,data:c2VhbGVk,type:str]"}
sops: {mac: "ENC[AES256_GCM,data:bWFj,type:str]", age: [{recipient: age1example}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: wiki}
spec:
  valuesFrom: [{kind: Secret, name: wiki-values, valuesKey: prod.yaml}]
  values:
    extraObjects:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: wiki}, data: {title: Wiki}}
      - {apiVersion: v1, kind: Secret, metadata: {name: wiki-db}, data: {password: aHVudGVyMg==}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: texts}
data:
  manifest: |
    kind: Secret # was hunter2
    apiVersion: v1
    metadata: {name: db}
    stringData: {password: hunter2}
  reference: |
    valuesFrom: [{kind: Secret, name: db}]
  template: |
    kind: Secret
    metadata:
      name: {{ .Release.Name }}
    stringData:
    {{- if .Values.db }}
      password: hunter2
    {{- end }}
    type: Opaque
