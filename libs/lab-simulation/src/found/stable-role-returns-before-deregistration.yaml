# v1 gets the stable role back while its ALB has yet to deregister it for losing that role.
seed: 5008172
site: { strategy: blueGreen, unnamed: { selects: stable } }
rollout: { spec: { strategy: { blueGreen: { scaleDownDelaySeconds: 60 } } } }
world: { targetLag: 9373, healthCheck: 4916, targetPropagation: 123 }
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 20539, do: deploy, version: v1 }
lastImage: false
