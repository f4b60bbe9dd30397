# No write goes ahead of a checkpoint that may yet land.
seed: 444505
site: { strategy: routed, routers: [nginx] }
rollout: { spec: { replicas: 2, strategy: { canary: { steps: [{ pause: { duration: 7 } }] } } } }
world: {}
workers: 1
faults: { lateWrite: 0.3, badJob: 0.1, badWatch: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 64356, pounces: true, do: edit, patch: { spec: { paused: true } } }
  - {
      after: 64356,
      pounces: true,
      do: edit,
      patch: { spec: { strategy: { canary: { steps: [{ pause: {} }, { setWeight: 100 }] } } } },
    }
  - { after: 64356, pounces: true, do: promote }
  - { after: 8803, do: undo }
  - { after: 64356, pounces: true, do: promoteFull }
  - { after: 64379, pounces: true, do: restart }
  - { after: 18168, do: database, up: false }
lastImage: false
viaObject: false
