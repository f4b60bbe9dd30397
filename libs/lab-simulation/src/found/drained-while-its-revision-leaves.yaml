# A new pod is picked for a drain just as its Service lets the stable revision go, and is registered afterwards.
seed: 8516139
site: { strategy: blueGreen, stableIngress: alb, canaryIngress: alb, hook: none }
rollout: { spec: { rollbackWindow: { revisions: 2 } } }
world: { healthCheck: 1577, readinessGates: true, podStart: 200, targetLag: 15460 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 47947, do: scale, replicas: 6 }
  - { after: 13616, do: restart }
  - { after: 57997, do: deploy, version: v1 }
  - { after: 33759, do: evict, pod: 4 }
  - { after: 14529, do: restart }
lastImage: false
viaObject: false
