# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
kind: Service
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: statefulset
    app.kubernetes.io/instance: db
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: db
  name: db
  namespace: default
spec:
  clusterIP: None
  ports:
    - name: tcp-5432
      port: 5432
      protocol: TCP
      targetPort: 5432
  selector:
    app.kubernetes.io/component: statefulset
    app.kubernetes.io/instance: db
    app.kubernetes.io/name: db
