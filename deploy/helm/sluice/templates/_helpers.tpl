{{- define "sluice.name" -}}
{{ contains "sluice" .Release.Name | ternary .Release.Name (printf "%s-sluice" .Release.Name) }}
{{- end }}

{{- define "sluice.selector" -}}
app.kubernetes.io/name: sluice
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sluice.labels" -}}
{{ include "sluice.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* Roles are not in a namespace, and two releases in different ones may have the same name. */}}
{{- define "sluice.role" -}}
{{ .Release.Namespace }}:{{ include "sluice.name" . }}
{{- end }}

{{- /* The ConfigMap of the record. Sluice makes it, so that no upgrade or uninstall can erase it. */}}
{{- define "sluice.record" -}}
{{- $instance := "sluice" }}
{{- range .Values.env }}
{{- if and (eq .name "SLUICE_INSTANCE_ID") .value }}{{ $instance = toString .value }}{{ end }}
{{- end }}
{{- $isName := regexMatch "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$" $instance -}}
{{ include "sluice.name" . }}-record-{{ $isName | ternary $instance (sha256sum $instance | trunc 12) }}
{{- end }}

{{- /* Empty if there is no admission webhook. */}}
{{- define "sluice.admits" -}}
{{ if and .Values.admission.enabled (not .Values.shadow.enabled) (not .Values.remote.enabled) }}true{{ end }}
{{- end }}

{{- /* The rest of a webhook's entry, wherever its server is. */}}
{{- define "sluice.webhook" -}}
failurePolicy: Ignore
sideEffects: None
timeoutSeconds: 5
admissionReviewVersions: [v1]
{{- if not (has "*" .Values.namespaces) }}
namespaceSelector:
  matchExpressions:
    - { key: kubernetes.io/metadata.name, operator: In, values: {{ toJson .Values.namespaces }} }
{{- end }}
{{ .Files.Get "files/admission.yaml" }}
{{- end }}
