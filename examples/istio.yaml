# An Istio canary by subset, which testers see before anyone else.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: cart }
  template:
    metadata:
      labels: { app: cart }
    spec:
      containers:
        - name: web
          image: nginx:1.28
          ports: [{ name: http, containerPort: 80 }]
          readinessProbe:
            httpGet: { path: /, port: http }
  strategy:
    canary:
      trafficRouting:
        managedRoutes: [{ name: testers }]
        istio:
          virtualService: { name: cart, routes: [primary] }
          destinationRule: { name: cart, stableSubsetName: stable, canarySubsetName: canary }
      steps:
        - setCanaryScale: { replicas: 1 }
        - setHeaderRoute:
            name: testers
            match: [{ headerName: X-Team, headerValue: { exact: qa } }]
        - pause: {}
        - setCanaryScale: { matchTrafficWeight: true }
        - setWeight: 50
        - pause: { duration: 10m }
---
apiVersion: v1
kind: Service
metadata:
  name: cart
spec:
  selector: { app: cart }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
spec:
  hosts: [cart]
  http:
    - name: primary
      route:
        - { destination: { host: cart, subset: stable }, weight: 100 }
        - { destination: { host: cart, subset: canary }, weight: 0 }
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: cart
spec:
  host: cart
  subsets:
    - { name: stable, labels: { app: cart } }
    - { name: canary, labels: { app: cart } }
