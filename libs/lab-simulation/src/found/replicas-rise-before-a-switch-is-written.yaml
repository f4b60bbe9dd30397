# A selector was narrowed long after that was decided, to a revision that had yet to grow to the new replicas.
seed: 1828054
site: { strategy: blueGreen, stableIngress: alb, roleSelectors: true }
rollout: { spec: { replicas: 5 } }
world: { ruleLag: 415 }
workers: 1
faults: { refusal: 0.1, lostReply: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 5000, do: promoteFull }
  - { after: 23116, do: rollback }
  - { after: 22680, do: scale, replicas: 8 }
lastImage: false
viaObject: true
