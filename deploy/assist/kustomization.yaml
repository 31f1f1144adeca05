# Opt-in: starts a single replica's replacement first in other tools' drains too. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - roles.yaml
patches:
  - path: webhook.yaml
