apiVersion: sluice/v1
kind: Train
metadata:
  name: short
spec:
  stages:
    - name: staging
      rollouts: [staging/api]
    - name: back-end
      rollouts: ['eu:shop/api']
      gates: [{ name: sign-off, approvals: 1 }]
    - name: front-end
      rollouts: [shop/web]
