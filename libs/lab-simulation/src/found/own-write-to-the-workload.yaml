# Sluice's own write to a Deployment is not taken for a user's edit.
seed: 9699
site: { strategy: blueGreen, canaryIngress: alb, workloadRef: onsuccess }
rollout: {}
world: { podStart: 6683 }
workers: 1
faults: { stall: 0.1, lostReply: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 23215, do: undo }
  - { after: 6089, do: evict, pod: 8 }
  - { after: 22153, do: undo }
lastImage: false
