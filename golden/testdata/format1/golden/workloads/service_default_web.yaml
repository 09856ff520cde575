# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: v1
kind: Service
metadata:
  annotations:
    goldpin/context-digest: sha256:0dc551ff8a039dc0e4e23ce99c0909e7141817893ba2a1df81d4247b594a892d
    goldpin/schema-version: 999.999.999
  labels:
    app.kubernetes.io/component: deployment
    app.kubernetes.io/instance: web
    app.kubernetes.io/managed-by: goldpin
    app.kubernetes.io/name: web
  name: web
  namespace: default
spec:
  ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    - name: tcp-9090
      port: 9090
      protocol: TCP
      targetPort: 9090
    - name: udp-5353
      port: 5353
      protocol: UDP
      targetPort: 5353
  selector:
    app.kubernetes.io/component: deployment
    app.kubernetes.io/instance: web
    app.kubernetes.io/name: web
