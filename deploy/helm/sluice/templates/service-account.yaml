apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
  {{- with .Values.aws.roleArn }}
  annotations:
    eks.amazonaws.com/role-arn: {{ quote . }}
  {{- end }}
