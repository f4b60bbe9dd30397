about: A Service that the Rollout does not name selects the stable role, and has healthy pods through a promotion and an undo.
manifests: [manifests/istio.yaml, manifests/stable-role-service.yaml]
world: { healthCheck: 10s }
rollout:
  spec:
    strategy:
      canary:
        stableMetadata: { labels: { role: stable } }
        canaryMetadata: { labels: { role: canary } }
        scaleDownDelaySeconds: 60
script:
  - deploy: v2
  - until: { phase: Paused, selects: { shop-live: v1 } }
  - promoteFull
  - until: { phase: Healthy, selects: { shop-live: v2 } }
  - undo
  - until: { phase: Paused }
  - promoteFull
  - until: { phase: Healthy, selects: { shop-live: v1 } }
