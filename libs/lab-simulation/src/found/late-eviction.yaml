# A pod's replacement stays for as long as its eviction can still land.
seed: 15824
site: { strategy: routed, stableIngress: nginx, canaryIngress: alb, routers: [istio-subsets] }
rollout:
  {
    spec:
      {
        replicas: 2,
        strategy: { canary: { steps: [{ setWeight: 25 }, { setWeight: 75 }, { pause: {} }] } },
      },
  }
world: {}
workers: 2
faults: { lostReply: 0.03, lateWrite: 0.03, databaseError: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 6042, do: promote }
  - { after: 14431, do: restart }
  - { after: 8, do: promote }
  - { after: 70215, pounces: true, do: remove }
lastImage: false
