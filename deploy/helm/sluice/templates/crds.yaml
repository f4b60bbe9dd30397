{{- if .Values.crds.enabled }}
{{- /* Deleting a definition deletes every Rollout, and with it every pod. */}}
{{- $kept := dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- range .Files.Get "files/crds.yaml" | splitList "\n---\n" }}
---
{{ merge (fromYaml .) $kept | toYaml }}
{{- end }}
{{- end }}
