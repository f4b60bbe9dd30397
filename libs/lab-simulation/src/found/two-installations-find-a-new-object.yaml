# A new object that neither installation has taken yet goes to one of them, and the other stands back.
seed: 1520303
site: { strategy: basic, roleSelectors: true }
rollout: { spec: { strategy: { canary: { maxSurge: 0 } } } }
world: { podStart: 275, healthCheck: 13047 }
workers: 2
faults: { latency: 0.1, lateWrite: 0.3, databaseError: 0.1, badWatch: 0.03 }
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 148218, pounces: true, do: resume },
    { after: 34521, do: deploy, version: v3 },
    { after: 37077, do: deploy, version: v4 },
    { after: 411, do: orphan },
    { after: 24768, do: takeBack, via: object },
    { after: 1678, do: secondInstallation },
  ]
lastImage: false
viaObject: true
