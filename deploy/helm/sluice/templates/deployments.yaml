{{- if not .Values.remote.enabled }}
{{- range $role := .Values.shadow.enabled | ternary (list "api") (list "api" "worker") }}
{{- with $ }}
{{- $own := get .Values $role }}
{{- $admits := and (include "sluice.admits" .) (eq $role "api") }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "sluice.name" . }}-{{ $role }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
spec:
  replicas: {{ $own.replicas }}
  # A new pod migrates the database, and is ready only then. Until it is, the old ones stay.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "sluice.selector" . | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels: {{- include "sluice.labels" . | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        # Both are read only when a pod starts.
        checksum/settings: {{ list .Values.config .Values.aws.roleArn | toJson | sha256sum | quote }}
    spec:
      serviceAccountName: {{ include "sluice.name" . }}
      # A Service named sluice would otherwise set SLUICE_PORT to a URL.
      enableServiceLinks: false
      # 5 s of preStop, then up to 25 s for the passes under way.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "sluice.selector" . | nindent 14 }}
              app.kubernetes.io/component: {{ $role }}
      containers:
        - name: sluice
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args: [serve]
          ports:
            - { name: http, containerPort: 7466 }
            {{- if not .Values.shadow.enabled }}
            - { name: metrics, containerPort: {{ .Values.argoMetrics.port }} }
            {{- end }}
            {{- if $admits }}
            - { name: admission, containerPort: {{ .Values.admission.port }} }
            {{- end }}
          env:
            - { name: SLUICE_ROLES, value: {{ $role }} }
            {{- if .Values.shadow.enabled }}
            - { name: SLUICE_SHADOW, value: 'true' }
            {{- end }}
            - { name: SLUICE_HOST, value: '::' }
            - { name: SLUICE_METRICS_HOST, value: '::' }
            - { name: SLUICE_METRICS_PORT, value: {{ quote .Values.argoMetrics.port }} }
            - { name: SLUICE_CONSOLE_URL, value: {{ quote .Values.consoleUrl }} }
            - { name: SLUICE_NOTIFICATIONS_NAMESPACE, value: {{ quote .Values.argoNotifications.namespace }} }
            - { name: SLUICE_NOTIFICATIONS_SELF_SERVICE, value: {{ quote .Values.argoNotifications.selfService }} }
            - { name: SLUICE_NAMESPACES, value: {{ join "," .Values.namespaces | quote }} }
            - { name: SLUICE_CONFIG, value: /etc/sluice/config.yaml }
            - { name: SLUICE_RECORD, value: {{ .Release.Namespace }}/{{ include "sluice.record" . }} }
            {{- if $admits }}
            - { name: SLUICE_ADMISSION_TLS, value: /etc/sluice-admission }
            - { name: SLUICE_ADMISSION_PORT, value: {{ quote .Values.admission.port }} }
            {{- end }}
            {{- with .Values.aws.region }}
            - { name: AWS_REGION, value: {{ quote . }} }
            {{- end }}
            {{- with .Values.aws.accountId }}
            - { name: AWS_ACCOUNT_ID, value: {{ quote . }} }
            {{- end }}
            {{- $secrets := dict "DATABASE_URL" .Values.database "REDIS_URL" .Values.redis }}
            {{- if eq $role "api" }}
            {{- $_ := set $secrets "SLUICE_ADMIN_TOKEN" .Values.adminToken }}
            {{- end }}
            {{- range $name, $source := $secrets }}
            {{- if $source.secret }}
            - name: {{ $name }}
              valueFrom:
                secretKeyRef: { name: {{ quote $source.secret }}, key: {{ quote $source.key }} }
            {{- end }}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson .Values.envFrom }}
          # It listens only once the migrations are done, or the database has failed to answer.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if eq $role "api" }}
          # Requests still come until every node has dropped the endpoint.
          lifecycle:
            preStop:
              sleep: { seconds: 5 }
          {{- end }}
          resources: {{ toJson $own.resources }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/sluice, readOnly: true }
            {{- if $admits }}
            - { name: admission, mountPath: /etc/sluice-admission, readOnly: true }
            {{- end }}
            {{- range .Values.volumeMounts }}
            - {{ toJson . }}
            {{- end }}
      volumes:
        - name: config
          configMap: { name: {{ include "sluice.name" . }} }
        {{- if $admits }}
        - name: admission
          secret: { secretName: {{ include "sluice.name" . }}-admission }
        {{- end }}
        {{- range .Values.volumes }}
        - {{ toJson . }}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
