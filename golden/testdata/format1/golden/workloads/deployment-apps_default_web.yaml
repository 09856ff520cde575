# goldpin golden, format 1. Written by `goldpin update`; not for deploying.
apiVersion: apps/v1
kind: Deployment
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
  replicas: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: deployment
      app.kubernetes.io/instance: web
      app.kubernetes.io/name: web
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        k8s.v1.cni.cncf.io/networks: storage,edge/public@eth1
      labels:
        app.kubernetes.io/component: deployment
        app.kubernetes.io/instance: web
        app.kubernetes.io/managed-by: goldpin
        app.kubernetes.io/name: web
    spec:
      containers:
        - env:
            - name: HOST
              valueFrom:
                configMapKeyRef:
                  key: host
                  name: settings
            - name: PORT
              value: "8080"
            - name: A_URL
              value: https://$(HOST):$(PORT)
            - name: DEBUG
              value: "off"
            - name: EMPTY
              value: ""
            - name: TOKEN
              valueFrom:
                secretKeyRef:
                  key: TOKEN
                  name: web
                  optional: true
          image: ghcr.io/acme/web:3.1.0
          livenessProbe:
            periodSeconds: 20
            tcpSocket:
              port: http
          name: web
          ports:
            - containerPort: 8080
              name: http
              protocol: TCP
            - containerPort: 9090
              name: tcp-9090
              protocol: TCP
            - containerPort: 5353
              name: udp-5353
              protocol: UDP
          readinessProbe:
            httpGet:
              path: /ready
              port: 8080
          resources:
            limits:
              cpu: "1"
            requests:
              cpu: 250m
              memory: 64Mi
          securityContext:
            runAsNonRoot: true
          startupProbe:
            exec:
              command:
                - test
                - -f
                - /tmp/up
            failureThreshold: 30
      serviceAccountName: web
