# An edit of the object is in force only once it has been read, so the fix waits for that.
seed: 30642
site: { strategy: routed, routers: [istio-subsets] }
rollout: { metadata: { annotations: { sluice/on-new-revision: reject } } }
world: {}
workers: 2
faults: { stall: 0.3 }
script: [{ after: 19099, do: abort }, { after: 44521, do: deploy, version: bad }]
lastImage: false
viaObject: true
