image:
  # Required. Where you pushed the image that the Dockerfile builds.
  repository: ''
  # Default: the chart's appVersion.
  tag: ''
  pullSecrets: []

# Required. Sluice may write, and read an analysis's Secrets, only in these. They must exist. ['*'] means all.
namespaces: []

# Shadow mode only watches Argo's releases in `namespaces`: no write verb, no worker and no webhook.
shadow: { enabled: false }

# Each of these names an existing Secret in the release's namespace, and a key in it.
# Required. A postgres:// URL.
database: { secret: '', key: url }
# A redis:// URL, to keep the jobs in Redis or Valkey.
redis: { secret: '', key: url }
# For issuing the first tokens. Take it out afterwards.
adminToken: { secret: '', key: token }

aws:
  region: ''
  # For IRSA: a role with deploy/iam-policy.json. With EKS Pod Identity, leave it empty.
  roleArn: ''
  # That role's account. Set it with EKS Pod Identity, so that clusters in other accounts have their own budgets.
  accountId: ''

# The file that SLUICE_CONFIG names: `clusters`, `gates`, `oidc` and `notifications`.
config: {}
#   oidc:
#     - issuer: https://login.example.com
#       audience: sluice
#       nameClaim: email
#       # For the console and `sluice login`. It also takes scopes, parameters and origins.
#       signIn: { clientId: sluice }
#       rules:
#         - claims: { groups: sre }
#           grants: [{ role: admin, namespace: '*' }]

# For a cluster that is served by a Sluice in another. It gets the rights and policies, and no pods,
# so it needs no image and no database. See docs/clusters.md.
remote:
  enabled: false
  # Gets the rights beside the ServiceAccount. On EKS, it is the group in the access entry of Sluice's role.
  group: ''
  # That Sluice's admission webhook, as https://HOST/sync/CLUSTER, and its certificate in base64.
  admission: { url: '', caBundle: '' }

# Where people open the console, for the links in notifications. Default: that of a port-forward.
consoleUrl: ''

# Where Argo Rollouts' notification ConfigMap and Secret are. With selfService, as with Argo's
# --self-service-notification-enabled, those in a Rollout's own namespace count too.
argoNotifications: { namespace: argo-rollouts, selfService: false }

# Argo Rollouts' metrics, which name every rollout and need no token. The PodMonitor gives them this
# `job`. Turn honorLabels off if your queries have `exported_namespace`.
argoMetrics: { port: 8090, job: argo-rollouts-metrics, honorLabels: true }

# Added to both Deployments as they are: further settings, webhook secrets, a database's CA.
env: []
envFrom: []
volumes: []
volumeMounts: []
nodeSelector: {}
tolerations: []

api:
  replicas: 2
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

worker:
  replicas: 2
  resources:
    requests: { cpu: 250m, memory: 384Mi }
    limits: { memory: 1Gi }

# The webhook that keeps a GitOps sync from undoing Sluice's weights and selectors. It fails open.
# Set certManager if this chart is rendered with no cluster to look at, as Argo CD renders it.
# The control plane must be able to reach `port` on the pods. The load balancer controller uses the same.
# `hosts` are further names for its certificate, by which other clusters reach it.
admission: { enabled: true, certManager: false, port: 9443, hosts: [] }

# The admission policy that keeps a deleted Rollout's pods until its Deployment has taken over.
deletionPolicy: { enabled: true }

# The Rollout kinds, for a cluster without Argo Rollouts. They outlive the release.
crds: { enabled: false }

# For the Prometheus Operator. `labels` are those that your Prometheus selects by.
podMonitor: { enabled: false, labels: {} }
prometheusRule: { enabled: false, labels: {} }
