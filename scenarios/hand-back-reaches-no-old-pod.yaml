about: Once the new version has all the traffic, handing it back to the stable Service sends none to the old.
manifests: [manifests/gateway.yaml]
world: {targetPropagation: 2500ms}
script:
  - deploy: v2
  - until: {phase: Paused}
  - promoteFull
  - until: {traffic: {v2: 100}}
  - hold: {for: 25s, traffic: {v2: 100}}
  - until: {phase: Healthy, pods: {v1: 0}}
