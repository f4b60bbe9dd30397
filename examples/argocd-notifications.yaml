# Tells Sluice, after each sync, which images Image Updater has written to an Application.
#
# 1. Merge this into Argo CD's ConfigMap, and put a token with the role deploy in the Secret
#    argocd-notifications-secret, under the key sluice-token.
# 2. Annotate the Application: notifications.argoproj.io/subscribe.on-synced-images.sluice: ""
#
# It reads single-source Applications only. Every Helm
# parameter is sent; Sluice keeps none but the images that a rollout follows.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-notifications-cm
  namespace: argocd
data:
  service.webhook.sluice: |
    url: http://sluice.sluice:7466/webhook?type=argocd
    retryMax: 10
    headers:
      - name: Authorization
        value: Bearer $sluice-token
  # By the sync's time, since this write-back makes no commit; and not by health, which a canary lacks.
  trigger.on-synced-images: |
    - send: [synced-images]
      when: app.status.operationState != nil and app.status.operationState.phase == 'Succeeded'
      oncePer: app.status.operationState.finishedAt
  template.synced-images: |
    webhook:
      sluice:
        method: POST
        body: |
          {{- $source := dig "spec" "source" (dict) .app -}}
          {{ dict
            "namespace" (dig "spec" "destination" "namespace" "" .app)
            "syncedAt" .app.status.operationState.finishedAt
            "kustomizeImages" (dig "kustomize" "images" (list) $source)
            "helmParameters" (dig "helm" "parameters" (list) $source)
          | toJson }}
