about: A canary by pod count, whose pods have no preStop hook, is released with no drop.
manifests: [manifests/no-router.yaml]
rollout:
  spec:
    template:
      spec:
        containers:
          - name: shop
            image: registry.example/shop:v1
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {path: /, port: http}}
script:
  - deploy: v2
  - until: {phase: Paused, pods: {v1: 3, v2: 1}}
  - promoteFull
  - until: {phase: Healthy, pods: {v1: 0, v2: 4}}
