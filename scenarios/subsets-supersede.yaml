about: Ordering. A newer image waits for an Istio subset to drain.
manifests: [manifests/istio-subsets.yaml]
script:
  - deploy: v2
  - until: {phase: Paused, traffic: {v2: 25}}
  - deploy: v3
  - hold: {for: 1s, minPods: {v2: 1}, neverStarted: [v3]}
  - until: {phase: Paused, traffic: {v3: 25}, pods: {v2: 0}}
