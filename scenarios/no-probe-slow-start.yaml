about: Pods with no probe and no hook listen long after they start, and get no request before that.
manifests: [manifests/no-router.yaml]
world: { podStart: 8s }
rollout:
  spec:
    template:
      spec:
        containers:
          - name: shop
            image: registry.example/shop:v1
            ports: [{ name: http, containerPort: 8080 }]
script:
  - scale: 5
  - until: { phase: Healthy, minPods: { v1: 5 } }
  - deploy: v2
  - until: { phase: Paused }
  - promoteFull
  - until: { phase: Healthy, pods: { v1: 0, v2: 5 } }
