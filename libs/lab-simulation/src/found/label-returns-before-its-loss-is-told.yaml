# The object is served although the watch tells of the label's loss after its return.
seed: 711573
site: { strategy: blueGreen, stableIngress: nginx, roleSelectors: true }
rollout: { spec: { minReadySeconds: 2 } }
world: { weightPropagation: 9029 }
workers: 1
faults: { lostReply: 0.3, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 394347, do: disown }
  - { after: 807, do: takeBack, via: object }
  - { after: 16202, do: pause }
lastImage: false
viaObject: true
