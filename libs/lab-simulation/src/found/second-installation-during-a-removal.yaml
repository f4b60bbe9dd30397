# The second installation is stopped with all that it had put off, so the world comes to rest.
seed: 620595
site: { strategy: blueGreen }
rollout: {}
world: { weightPropagation: 11489 }
workers: 1
faults: {}
script:
  [
    { after: 0, do: deploy, version: v2 },
    { after: 51509, do: remove },
    { after: 491, do: secondInstallation },
  ]
lastImage: false
