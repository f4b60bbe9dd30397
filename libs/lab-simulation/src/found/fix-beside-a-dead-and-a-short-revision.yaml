# The active Service lets go of a dead revision though the other lacks pods, so that the fix can come in.
seed: 611416
site: { strategy: blueGreen, roleSelectors: true }
rollout: {}
world: {}
workers: 1
faults: { refusal: 0.1, databaseError: 0.3, badWatch: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 4505, do: promoteFull }
  - { after: 10469, do: retry }
  - { after: 30990, do: breakPods, version: v2 }
  - { after: 19467, do: stopStarting, version: v1 }
  - { after: 42, do: scale, replicas: 6 }
lastImage: false
viaObject: true
