# A pod loses the stable role while its readiness gate waits on a Service that selects that role.
seed: 6101467
site: { strategy: blueGreen, canaryIngress: nginx, unnamed: { selects: stable } }
rollout: { spec: { strategy: { blueGreen: { scaleDownDelaySeconds: 1 } } } }
world:
  {
    podStart: 5000,
    targetPropagation: 1574,
    readinessGates: true,
    targetLag: 19711,
    healthCheck: 4390,
  }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 59221, do: evict, pod: 4 }
  - { after: 25931, do: evict, pod: 16 }
  - { after: 4856, do: deploy, version: v1 }
lastImage: false
viaObject: false
