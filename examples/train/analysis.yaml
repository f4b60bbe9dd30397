# Both services are judged by the share of their canary's requests that fail.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: error-rate
spec:
  args:
    - name: revision
  metrics:
    - name: error-rate
      # Short, so that the scenarios play in real time. Production wants minutes.
      initialDelay: 4s
      interval: 2s
      count: 3
      failureLimit: 1
      successCondition: result[0] < 0.01
      provider:
        prometheus:
          # With no address, each cluster's own Prometheus is asked.
          query: |
            (sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.revision}}", code=~"5.."}[1m])) or vector(0))
            /
            sum(rate(http_requests_total{rollouts_pod_template_hash="{{args.revision}}"}[1m]))
