{{- if not .Values.remote.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
data:
  config.yaml: {{ toYaml .Values.config | quote }}
{{- end }}
