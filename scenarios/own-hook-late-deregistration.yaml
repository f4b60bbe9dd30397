about: The load balancer deregisters later than the pods' own sleep lasts, and a scale-down waits for it.
manifests: [manifests/alb-services.yaml]
world: { targetLag: 20s }
script:
  - scale: 2
  - until: { phase: Healthy, pods: { v1: 2 } }
