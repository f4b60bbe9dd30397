# A scale-down that is not written yet is recalled, once its pods are all that a Service has.
seed: 736405
site: { strategy: basic, unnamed: { selects: stable } }
rollout:
  {
    spec:
      { strategy: { canary: { steps: [{ setWeight: 0 }, { setWeight: 50 }, { setWeight: 33 }] } } },
  }
world: {}
workers: 2
faults: { databaseError: 0.1 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 25620, do: deploy, version: v1 }
  - { after: 12518, do: breakPods, version: v1 }
lastImage: false
viaObject: false
