# The back end: a canary behind a Gateway.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: api
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      containers:
        - name: api
          image: registry.example/api:v1
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe:
            httpGet: { path: /healthz, port: http }
  strategy:
    canary:
      stableService: api-stable
      canaryService: api-canary
      trafficRouting:
        plugins:
          argoproj-labs/gatewayAPI: { httpRoute: api }
      steps:
        - setWeight: 25
        - analysis:
            templates:
              - templateName: error-rate
            args:
              - name: revision
                valueFrom: { podTemplateHashValue: Latest }
---
apiVersion: v1
kind: Service
metadata:
  name: api-stable
  labels: { tier: routing }
spec:
  selector: { app: api }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: api-canary
  labels: { tier: routing }
spec:
  selector: { app: api }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: internal
  labels: { tier: routing }
spec:
  gatewayClassName: traefik
  listeners: [{ name: http, port: 80, protocol: HTTP }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  labels: { tier: routing }
spec:
  parentRefs: [{ name: internal }]
  hostnames: [api.example.com]
  rules:
    - backendRefs:
        - { name: api-stable, port: 80, weight: 100 }
        - { name: api-canary, port: 80, weight: 0 }
