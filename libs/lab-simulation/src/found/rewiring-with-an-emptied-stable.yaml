# The fix for a dead stable is not withdrawn for new wiring when that stable stops looking dead.
seed: 62762
site: { strategy: basic, canaryIngress: nginx }
rollout:
  {
    spec:
      {
        strategy:
          {
            canary: { steps: [{ setWeight: 100 }, { pause: { duration: 22 } }], maxUnavailable: 0 },
          },
      },
  }
world: { podStart: 11819 }
workers: 1
faults: {}
script:
  - { after: 142, do: breakPods, version: v1 }
  - {
      after: 122954,
      do: edit,
      patch: { spec: { strategy: { canary: { stableService: shop-stable } } } },
    }
  - { after: 54480, do: deploy, version: v4 }
lastImage: false
