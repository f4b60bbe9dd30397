{{- if not .Values.remote.enabled }}
{{- if .Values.podMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | fromYaml | merge (dict) .Values.podMonitor.labels | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "sluice.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - { port: http, path: /metrics }
    {{- if not .Values.shadow.enabled }}
    - port: metrics
      path: /metrics
      # Without this, `namespace` would be Sluice's own, and a rollout's would be `exported_namespace`.
      honorLabels: {{ .Values.argoMetrics.honorLabels }}
      relabelings:
        - { action: replace, targetLabel: job, replacement: {{ quote .Values.argoMetrics.job }} }
    {{- end }}
{{- end }}
{{- end }}
