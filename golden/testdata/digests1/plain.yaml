apiVersion: v1
kind: Secret
metadata: {name: db, namespace: default}
data: {user: YWRtaW4=}
stringData: {password: hunter2}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: spellings
  labels: {acme.io/schema-version: 1.4.0}
data:
  words: "on"
  date: "2026-01-02"
  script: |
    echo "größe"

      indented
  untidy: "trailing \nspace\r\n::warning::text ##[error]\n\n"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: "system:Viewer", creationTimestamp: null}
rules: []
---
schemaVersion: 39
uid: overview
panels: [{schemaVersion: 2, ratio: 0.5, huge: 1e21, mode: 0755, nested: [[1, 2], {}]}]
