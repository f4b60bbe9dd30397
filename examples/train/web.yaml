# The front end: a canary behind an AWS Application Load Balancer, with ping-pong Services.
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: web
  annotations:
    sluice/settle: 30s
spec:
  replicas: 4
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: registry.example/web:v1
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe:
            httpGet: { path: /healthz, port: http }
  strategy:
    canary:
      pingPong: { pingService: web-ping, pongService: web-pong }
      trafficRouting:
        alb: { ingress: web, rootService: web-root, servicePort: 80 }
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
  name: web-ping
  labels: { tier: routing }
spec:
  selector: { app: web }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: web-pong
  labels: { tier: routing }
spec:
  selector: { app: web }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  labels: { tier: routing }
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
spec:
  ingressClassName: alb
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web-root
                port: { name: use-annotation }
