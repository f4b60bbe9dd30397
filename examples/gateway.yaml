# A canary behind an existing Gateway called "edge".
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: search
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: search }
  template:
    metadata:
      labels: { app: search }
    spec:
      containers:
        - name: web
          image: nginx:1.28
          ports: [{ name: http, containerPort: 80 }]
          readinessProbe:
            httpGet: { path: /, port: http }
  strategy:
    canary:
      stableService: search-stable
      canaryService: search-canary
      trafficRouting:
        plugins:
          argoproj-labs/gatewayAPI: { httpRoute: search }
      steps:
        - setWeight: 25
        - pause: {}
        - setWeight: 50
        - pause: { duration: 10m }
---
apiVersion: v1
kind: Service
metadata:
  name: search-stable
spec:
  selector: { app: search }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: search-canary
spec:
  selector: { app: search }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: search
spec:
  parentRefs: [{ name: edge }]
  hostnames: [search.example.com]
  rules:
    - backendRefs:
        - { name: search-stable, port: 80, weight: 100 }
        - { name: search-canary, port: 80, weight: 0 }
