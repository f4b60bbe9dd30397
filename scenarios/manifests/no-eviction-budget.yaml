apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: shop
spec:
  maxUnavailable: 0
  selector: { matchLabels: { app: shop } }
