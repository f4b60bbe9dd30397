apiVersion: v2
name: sluice
description: Canary and blue-green releases for Kubernetes that drop no request.
version: 0.1.0
appVersion: 0.1.0
# For the `sleep` action of a preStop hook.
kubeVersion: '>=1.30.0-0'
