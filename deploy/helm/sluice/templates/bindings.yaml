{{- range $scope, $namespaces := dict "cluster" (list "*") "namespace" .Values.namespaces }}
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
{{- end }}
{{- end }}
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
