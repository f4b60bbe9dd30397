about: A quota leaves no room for a replacement, so a restart lets one pod go at a time.
manifests: [manifests/istio.yaml, manifests/four-pods-quota.yaml]
slow: true
script:
  - restart
  - hold: { for: 50s, minPods: { v1: 4 } }
  - hold: { for: 60s, minPods: { v1: 3 } }
  - until: { phase: Healthy, replaced: v1, minPods: { v1: 4 }, within: 10m }
