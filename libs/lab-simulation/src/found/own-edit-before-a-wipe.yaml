# An edit that Sluice has written to the object is no news after a wipe either.
seed: 441783
site: { strategy: blueGreen }
rollout: { spec: { strategy: { blueGreen: { autoPromotionEnabled: false } } } }
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 50623, do: undo }
  - { after: 23534, do: wipe }
  - { after: 806, do: deploy, version: v3 }
lastImage: false
viaObject: true
