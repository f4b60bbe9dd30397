# A canary behind ingress-nginx. A request with "X-Canary: always" reaches the canary.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: blog
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: blog }
  template:
    metadata:
      labels: { app: blog }
    spec:
      containers:
        - name: web
          image: nginx:1.28
          ports: [{ name: http, containerPort: 80 }]
          readinessProbe:
            httpGet: { path: /, port: http }
  strategy:
    canary:
      stableService: blog-stable
      canaryService: blog-canary
      trafficRouting:
        nginx:
          stableIngress: blog
          additionalIngressAnnotations: { canary-by-header: X-Canary }
      steps:
        - setWeight: 25
        - pause: {}
        - setWeight: 50
        - pause: { duration: 10m }
---
apiVersion: v1
kind: Service
metadata:
  name: blog-stable
spec:
  selector: { app: blog }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: blog-canary
spec:
  selector: { app: blog }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: blog
spec:
  ingressClassName: nginx
  rules:
    - host: blog.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: blog-stable
                port: { number: 80 }
