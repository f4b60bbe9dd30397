# After a wipe, v1 is stable again while its ALB has yet to deregister it for losing that role.
seed: 1932515
site: { strategy: blueGreen, unnamed: { selects: stable } }
rollout: {}
world: { targetLag: 5503, healthCheck: 5420, targetPropagation: 2915 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 360, do: wipe }
  - { after: 31960, do: deploy, version: v1 }
lastImage: false
viaObject: false
