# An abort on the object counts for the newest revision when it is read, so the fix waits for that.
seed: 28172
site: { strategy: routed, routers: [gateway] }
rollout: { spec: { strategy: { canary: { steps: [{ pause: { duration: 16 } }, { pause: {} }] } } } }
world: {}
workers: 1
faults: { stall: 0.03, lostReply: 0.1 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 196734, pounces: true, do: abort },
    { after: 134925, do: breakPods, version: v1 },
  ]
lastImage: false
viaObject: true
