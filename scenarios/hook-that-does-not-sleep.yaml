about: Pods whose own hook stops them at once leave their Service first, in a release, a scale-down and a restart.
manifests: [manifests/no-router.yaml]
rollout:
  spec:
    template:
      spec:
        containers:
          - name: shop
            image: registry.example/shop:v1
            ports: [{ name: http, containerPort: 8080 }]
            readinessProbe: { httpGet: { path: /, port: http } }
            lifecycle: { preStop: { exec: { command: [shop, quit] } } }
script:
  - scale: 2
  - until: { phase: Healthy, pods: { v1: 2 } }
  - restart
  - until: { phase: Healthy, replaced: v1, pods: { v1: 2 } }
  - deploy: v2
  - until: { phase: Paused }
  - promoteFull
  - until: { phase: Healthy, pods: { v1: 0, v2: 2 } }
