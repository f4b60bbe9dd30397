# Blue-green with one preview pod, promoted by hand.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: admin
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: admin }
  template:
    metadata:
      labels: { app: admin }
    spec:
      containers:
        - name: web
          image: nginx:1.28
          ports: [{ name: http, containerPort: 80 }]
          readinessProbe:
            httpGet: { path: /, port: http }
  strategy:
    blueGreen:
      activeService: admin-active
      previewService: admin-preview
      previewReplicaCount: 1
      autoPromotionEnabled: false
---
apiVersion: v1
kind: Service
metadata:
  name: admin-active
spec:
  selector: { app: admin }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: admin-preview
spec:
  selector: { app: admin }
  ports: [{ name: http, port: 80, targetPort: http }]
