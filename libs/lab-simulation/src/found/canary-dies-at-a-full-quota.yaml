# The canary dies while AWS cannot be read, and a full quota has left its header rule half made.
seed: 1
site: { strategy: routed, routers: [alb] }
rollout:
  spec:
    strategy:
      canary:
        steps:
          - { setWeight: 25 }
          - { pause: { duration: 60 } }
          - setHeaderRoute:
              name: by-header
              match: [{ headerName: x-canary, headerValue: { exact: yes } }]
world: {}
workers: 1
faults: {}
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 30000, do: world, change: { ruleQuota: 2 } }
  - { after: 90000, do: world, change: { awsThrottled: true } }
  - { after: 10000, do: breakPods, version: v2 }
  - { after: 120000, do: abort }
lastImage: false
viaObject: false
