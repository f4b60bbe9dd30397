# The object's template is Sluice's own earlier edit, and must not be read as a new one.
seed: 1768191
site: { strategy: routed, routers: [istio-subsets] }
rollout:
  {
    spec:
      {
        strategy:
          {
            canary:
              {
                analysis:
                  {
                    templates: [{ templateName: endless }],
                    args: [{ name: hash, valueFrom: { podTemplateHashValue: Latest } }],
                  },
                canaryMetadata: { labels: { role: canary } },
              },
          },
      },
  }
world: {}
workers: 1
faults: { kill: 0.3, refusal: 0.3, badJob: 0.3 }
script:
  - { after: 0, do: deploy, version: v2 }
  - { after: 19741, do: scale, replicas: 6 }
  - { after: 6456, do: rollback, toVersion: v1 }
  - { after: 6279, do: database, up: false }
  - { after: 10949, do: scale, replicas: 9 }
lastImage: false
viaObject: true
