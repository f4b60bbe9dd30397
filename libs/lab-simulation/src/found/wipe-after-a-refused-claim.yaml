# The refusal of another installation's claim does not make a new log stand back.
seed: 431081
site: { strategy: routed, routers: [alb] }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 217, do: secondInstallation }
  - { after: 20937, do: deploy, version: bad }
  - { after: 8590, do: wipe }
lastImage: false
viaObject: false
