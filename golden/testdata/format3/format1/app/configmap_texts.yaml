# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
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
kind: ConfigMap
metadata:
  name: texts
