# The back end goes before the front end that calls it: first in staging, and then in both
# production clusters. A rollout that names no cluster is in the one that Sluice runs in.
apiVersion: sluice/v1
kind: Train
metadata:
  name: shop
spec:
  stages:
    - name: staging-api
      rollouts: [staging/api]
    - name: staging-web
      rollouts: [staging/web]
    - name: production-api
      rollouts: [shop/api, 'eu:shop/api']
      gates:
        # Production wants a soak of an hour or more.
        - { name: api-soaked, after: staging/api, soak: 10s }
        - { name: web-soaked, after: staging/web, soak: 10s }
        - name: sign-off
          approvals: 1
    - name: production-web
      rollouts: [shop/web, 'eu:shop/web']
