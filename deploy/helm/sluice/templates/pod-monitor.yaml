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
{{- end }}
