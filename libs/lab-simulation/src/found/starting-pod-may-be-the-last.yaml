# A pod that is starting may be the only one that serves by the time that its scale-down lands.
seed: 6286
site: { strategy: basic }
rollout: { spec: { strategy: { canary: { steps: [{ pause: {} }] } } } }
world: {}
workers: 3
faults: { kill: 0.1, latency: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 17895, do: scale, replicas: 1 }
  - { after: 25703, do: deploy, version: v3 }
  - { after: 16224, do: evict, pod: 9 }
  - { after: 69, do: promote }
lastImage: false
