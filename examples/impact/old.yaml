apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: apps}
spec:
  selector:
    matchLabels: {app: web, track: stable}
  template:
    metadata:
      labels: {app: web, track: stable}
    spec:
      containers:
        - name: web
          image: example.com/web:1.0
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: apps}
spec:
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: worker
          image: example.com/worker:1.0
          envFrom:
            - secretRef: {name: queue}
          resources:
            requests: {cpu: 1000m}
---
apiVersion: v1
kind: Secret
metadata: {name: queue, namespace: apps}
stringData: {PASSWORD: example-one}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: apps}
spec:
  clusterIP: None
  selector: {app: web}
  ports:
    - port: 80
