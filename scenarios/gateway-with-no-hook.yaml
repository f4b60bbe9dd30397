about: Pods with no hook of their own are scaled down and restarted behind a Gateway.
manifests: [manifests/gateway.yaml]
# The settle time also covers the second for which the EndpointSlice controller puts off a retry.
rollout:
  metadata:
    annotations: {sluice/settle: 4s}
  spec:
    template:
      spec:
        containers:
          - name: shop
            image: registry.example/shop:v1
            ports: [{name: http, containerPort: 8080}]
            readinessProbe: {httpGet: {path: /, port: http}}
script:
  - scale: 2
  - until: {phase: Healthy, pods: {v1: 2}}
  - restart
  - until: {phase: Healthy, replaced: v1, pods: {v1: 2}}
