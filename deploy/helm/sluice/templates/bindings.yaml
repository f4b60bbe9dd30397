{{- $listed := .Values.shadow.enabled | ternary list .Values.namespaces }}
{{- range $scope, $namespaces := dict "cluster" (list "*") "namespace" $listed }}
{{- range $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ eq . "*" | ternary "ClusterRoleBinding" "RoleBinding" }}
metadata:
  name: {{ include "sluice.role" $ }}:{{ $scope }}
  {{- if ne . "*" }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "sluice.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "sluice.role" $ }}:{{ $scope }}
subjects:
  - kind: ServiceAccount
    name: {{ include "sluice.name" $ }}
    namespace: {{ $.Release.Namespace | quote }}
  {{- if and $.Values.remote.enabled $.Values.remote.group }}
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote $.Values.remote.group }} }
  {{- end }}
{{- end }}
{{- end }}
{{- if not (or .Values.shadow.enabled .Values.remote.enabled) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ include "sluice.name" . }}:record
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "sluice.name" . }}:record
subjects:
  - kind: ServiceAccount
    name: {{ include "sluice.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
