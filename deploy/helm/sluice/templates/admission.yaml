{{- if include "sluice.admits" . }}
{{- $name := include "sluice.name" . }}
{{- $secret := printf "%s-admission" $name }}
{{- $services := list $name $secret }}
{{- $hosts := .Values.admission.hosts }}
{{- range $services }}{{ $hosts = append $hosts (printf "%s.%s.svc" . $.Release.Namespace) }}{{ end }}
{{- $keys := dict }}
{{- if .Values.admission.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec: { selfSigned: {} }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  secretName: {{ $secret }}
  issuerRef: { name: {{ $secret }} }
  dnsNames: {{ toJson $hosts }}
  duration: 87600h
{{- else }}
{{- /* An upgrade keeps the certificate, so that the old pods are still trusted while they serve. */}}
{{- $keys = (lookup "v1" "Secret" .Release.Namespace $secret).data }}
{{- if not $keys }}
{{- $made := genSelfSignedCert $secret nil $hosts 3650 }}
{{- $keys = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
type: kubernetes.io/tls
data: {{ toJson $keys }}
{{- end }}
---
# While Postgres is away no pod is ready, and the webhook still works.
apiVersion: v1
kind: Service
metadata:
  name: {{ $secret }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  publishNotReadyAddresses: true
  ipFamilyPolicy: PreferDualStack
  selector: {{- include "sluice.selector" . | nindent 4 }}
    app.kubernetes.io/component: api
  ports:
    - { name: admission, port: 443, targetPort: admission }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ .Release.Namespace }}.{{ $name }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
  {{- if .Values.admission.certManager }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $secret }}
  {{- end }}
# One asks the ready pods and the other any pod, which may be starting. The second changes nothing twice.
webhooks:
  {{- range $service := $services }}
  {{- with $ }}
  - name: {{ $service }}.sync.sluice
    clientConfig:
      service: { namespace: {{ .Release.Namespace | quote }}, name: {{ $service }}, port: 443, path: /sync }
      {{- with get $keys "tls.crt" }}
      caBundle: {{ . }}
      {{- end }}
    {{- include "sluice.webhook" . | nindent 4 }}
  {{- end }}
  {{- end }}
{{- end }}
