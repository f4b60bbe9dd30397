{{- with .Values.remote }}
{{- if and .enabled .admission.url (not $.Values.shadow.enabled) }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $.Release.Namespace }}.{{ include "sluice.name" $ }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
webhooks:
  - name: {{ include "sluice.name" $ }}.sync.sluice
    clientConfig:
      url: {{ quote .admission.url }}
      {{- with .admission.caBundle }}
      caBundle: {{ quote . }}
      {{- end }}
    {{- include "sluice.webhook" $ | nindent 4 }}
{{- end }}
{{- end }}
