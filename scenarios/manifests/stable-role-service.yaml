apiVersion: v1
kind: Service
metadata:
  name: shop-live
spec:
  selector: { app: shop, role: stable }
  ports: [{ name: http, port: 80, targetPort: http }]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop-live
  annotations:
    alb.ingress.kubernetes.io/target-type: ip
spec:
  ingressClassName: alb
  rules:
    - host: live.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: shop-live, port: { number: 80 } } }
