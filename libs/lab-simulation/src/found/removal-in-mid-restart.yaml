# A removal leaves no surge pod behind.
seed: 1401
site: { strategy: routed, routers: [alb] }
rollout: {}
world: {}
workers: 1
faults: {}
script:
  - { after: 41693, do: restart }
  - { after: 12063, do: remove }
lastImage: false
