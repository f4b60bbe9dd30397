{{- if not .Values.remote.enabled }}
{{- range $role := .Values.shadow.enabled | ternary (list "api") (list "api" "worker") }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "sluice.name" $ }}-{{ $role }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  # With the database away no pod is ready, and that must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "sluice.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
{{- end }}
{{- end }}
