about: The load balancer deregisters far later than the settle time, and pods with no hook wait for it.
manifests: [manifests/alb-services.yaml]
world: { targetLag: 20s }
rollout:
  spec:
    template:
      spec:
        containers:
          - name: shop
            image: registry.example/shop:v1
            ports: [{ name: http, containerPort: 8080 }]
            readinessProbe: { httpGet: { path: /, port: http } }
script:
  - scale: 2
  - hold: { for: 20s, pods: { v1: 4 } }
  - until: { phase: Healthy, pods: { v1: 2 } }
