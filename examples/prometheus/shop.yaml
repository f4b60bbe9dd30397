# A canary that judges itself. bad-version.yaml and good-version.yaml play it against a real Prometheus.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: error-rate
spec:
  args:
    - name: revision
  metrics:
    - name: error-rate
      initialDelay: 5s
      interval: 2s
      count: 3
      failureLimit: 1
      successCondition: result[0] < 0.05
      provider:
        prometheus:
          # With no address, the server's ARGO_ROLLOUTS_PROMETHEUS_ADDRESS is used.
          query: |
            sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.revision}}", code=~"5.."}[10s]))
            /
            sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.revision}}"}[10s]))
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: shop
  annotations:
    sluice/settle: 2s
spec:
  replicas: 4
  selector:
    matchLabels: { app: shop }
  template:
    metadata:
      labels: { app: shop }
    spec:
      containers:
        - name: shop
          image: registry.example/shop:v1
          ports: [{ name: http, containerPort: 8080 }]
          readinessProbe:
            httpGet: { path: /, port: http }
          lifecycle:
            preStop:
              sleep: { seconds: 4 }
  strategy:
    canary:
      pingPong: { pingService: shop-ping, pongService: shop-pong }
      scaleDownDelaySeconds: 2
      abortScaleDownDelaySeconds: 2
      trafficRouting:
        alb:
          ingress: shop
          rootService: shop-root
          servicePort: 80
      steps:
        - setWeight: 50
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
  name: shop-ping
spec:
  selector: { app: shop }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: shop-pong
spec:
  selector: { app: shop }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: v1
kind: Service
metadata:
  name: shop-root
spec:
  selector: { app: shop }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTP": 80}, {"HTTPS": 443}]'
spec:
  ingressClassName: alb
  rules:
    - host: shop.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: shop-root
                port: { name: use-annotation }
