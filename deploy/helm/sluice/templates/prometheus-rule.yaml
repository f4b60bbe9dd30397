{{- if not .Values.remote.enabled }}
{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | fromYaml | merge (dict) .Values.prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | required "files/alerts.yaml is missing" | nindent 2 }}
{{- end }}
{{- end }}
