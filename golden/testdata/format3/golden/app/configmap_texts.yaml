# goldpin golden, format 3. Written by `goldpin update`; not for deploying.
apiVersion: v1
data:
  manifest: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: db
    stringData:
      password: sha256:412422741bfa694d5795ffe623bb78edeb5d125920534ddd5cf5893525d5a04c
    # sha256:746cc92ff2ad41f54a2e5bcd6baf4dc9dd230e418cb9bf6991c6d6644842f487
  reference: |
    valuesFrom: [{kind: Secret, name: db}]
  template: |
    kind: Secret
    metadata:
      name: {{ .Release.Name }}
    stringData: sha256:ad0d9e5f0a5b457eb3668bd98fd68587222815a9196c29c8d3263c30c860476d
    type: Opaque
kind: ConfigMap
metadata:
  name: texts
