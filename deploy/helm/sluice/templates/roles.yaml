{{- /* A test holds these equal to PERMISSIONS in libs/routers, where each has its purpose. */}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "sluice.role" . }}:cluster
  labels: {{- include "sluice.labels" . | nindent 4 }}
rules:
{{- if .Values.shadow.enabled }}
  {{- /* And these to SHADOW_PERMISSIONS in libs/shadow. */}}
  - { apiGroups: [''], resources: [pods, services], verbs: [list, watch] }
  - { apiGroups: [argoproj.io], resources: [rollouts], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch] }
  - { apiGroups: [networking.istio.io], resources: [destinationrules, virtualservices], verbs: [list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [grpcroutes, httproutes], verbs: [list, watch] }
  - { apiGroups: [elbv2.k8s.aws, eks.amazonaws.com], resources: [targetgroupbindings], verbs: [list, watch] }
{{- else }}
  - { apiGroups: [''], resources: [pods, podtemplates, services], verbs: [list, watch] }
  - { apiGroups: [''], resources: [configmaps], resourceNames: [argo-rollouts-notification-configmap], verbs: [get] }
  - { apiGroups: [''], resources: [secrets], resourceNames: [argo-rollouts-notification-secret], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments, replicasets], verbs: [list, watch] }
  - { apiGroups: [batch], resources: [jobs], verbs: [list, watch] }
  - { apiGroups: [argoproj.io], resources: [analysisruns, experiments, rollouts], verbs: [list, watch] }
  - { apiGroups: [argoproj.io], resources: [clusteranalysistemplates], verbs: [get] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [get] }
  - { apiGroups: [networking.istio.io], resources: [destinationrules, virtualservices], verbs: [list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [grpcroutes, httproutes, tcproutes, tlsroutes], verbs: [list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses, gateways], verbs: [get] }
  - { apiGroups: [traefik.io], resources: [traefikservices], verbs: [list, watch] }
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [list, watch] }
  - { apiGroups: [apisix.apache.org], resources: [apisixroutes], verbs: [list, watch] }
  - { apiGroups: [getambassador.io], resources: [mappings], verbs: [list, watch] }
---
# Bound only in the namespaces that Sluice may touch.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "sluice.role" . }}:namespace
  labels: {{- include "sluice.labels" . | nindent 4 }}
rules:
  - { apiGroups: [''], resources: [events, pods/eviction], verbs: [create] }
  - { apiGroups: [''], resources: [pods], verbs: [patch, delete] }
  - { apiGroups: [''], resources: [podtemplates], verbs: [get, patch] }
  - { apiGroups: [''], resources: [services], verbs: [get, patch, create, delete] }
  - { apiGroups: [''], resources: [namespaces, secrets], verbs: [get] }
  - { apiGroups: [apps], resources: [deployments], verbs: [get, patch] }
  - { apiGroups: [apps], resources: [replicasets], verbs: [get, patch, create, delete] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list] }
  - { apiGroups: [batch], resources: [jobs], verbs: [patch, create, delete] }
  - { apiGroups: [argoproj.io], resources: [analysisruns, experiments], verbs: [get, patch, create, delete] }
  - { apiGroups: [argoproj.io], resources: [analysistemplates], verbs: [get] }
  - { apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, patch] }
  - { apiGroups: [argoproj.io], resources: [rollouts/status], verbs: [patch] }
  - { apiGroups: [argoproj.io], resources: [rollouts/finalizers], verbs: [update] }
  - { apiGroups: [elbv2.k8s.aws, eks.amazonaws.com], resources: [targetgroupbindings], verbs: [get, list, watch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [backendtlspolicies], verbs: [list] }
  - { apiGroups: [gateway.k8s.aws], resources: [listenerruleconfigurations], verbs: [get] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, patch, create, delete] }
  - { apiGroups: [networking.istio.io], resources: [destinationrules, virtualservices], verbs: [get, patch] }
  - { apiGroups: [gateway.networking.k8s.io], resources: [grpcroutes, httproutes, tcproutes, tlsroutes], verbs: [get, patch] }
  - { apiGroups: [traefik.io], resources: [traefikservices], verbs: [get, patch] }
  - { apiGroups: [traefik.io], resources: [ingressroutes, ingressroutetcps, ingressrouteudps], verbs: [list] }
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [get, patch] }
  - { apiGroups: [apisix.apache.org], resources: [apisixroutes], verbs: [get, patch, delete] }
  - { apiGroups: [getambassador.io], resources: [mappings], verbs: [patch, create, delete] }
  - { apiGroups: [getambassador.io], resources: [tcpmappings], verbs: [list] }
{{- if not .Values.remote.enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "sluice.name" . }}:record
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "sluice.labels" . | nindent 4 }}
rules:
  - { apiGroups: [''], resources: [configmaps], verbs: [create] }
  - { apiGroups: [''], resources: [configmaps], resourceNames: [{{ include "sluice.record" . }}], verbs: [get, patch] }
{{- end }}
{{- end }}
