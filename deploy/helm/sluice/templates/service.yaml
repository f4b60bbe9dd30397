{{- if not .Values.remote.enabled }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "sluice.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  ipFamilyPolicy: PreferDualStack
  selector: {{- include "sluice.selector" . | nindent 4 }}
    app.kubernetes.io/component: api
  ports:
    - { name: http, port: 7466, targetPort: http }
    {{- if include "sluice.admits" . }}
    - { name: admission, port: 443, targetPort: admission }
    {{- end }}
{{- end }}
