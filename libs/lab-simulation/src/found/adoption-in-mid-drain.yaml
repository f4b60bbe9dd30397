# Pods that a Service did not select at adoption may have left it a moment before.
seed: 405087
site: { strategy: blueGreen, canaryIngress: alb, hook: no-sleep }
rollout: { spec: { replicas: 3 } }
world: { targetLag: 6501 }
workers: 3
faults: { latency: 0.1, lostReply: 0.1, throttle: 0.3, badJob: 0.03 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 26439, do: deploy, version: v3 }
  - { after: 4494, do: orphan }
  - { after: 1699, do: takeBack, via: object }
lastImage: false
viaObject: true
