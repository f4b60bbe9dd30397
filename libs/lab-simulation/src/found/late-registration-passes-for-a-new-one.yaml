# A registration from the last time that a Service selected a revision landed late, and was taken for proof.
seed: 1809136
site: { strategy: basic, canaryIngress: alb }
rollout: { spec: { strategy: { canary: { maxUnavailable: 0 } } } }
world: { targetLag: 18760, healthCheck: 2662 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 64237, do: rollback }
  - { after: 16637, do: deploy, version: v3 }
  - { after: 13864, do: undo }
lastImage: false
viaObject: false
