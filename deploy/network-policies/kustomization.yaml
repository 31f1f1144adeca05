# Opt-in: limits who can connect to nodekeeper's pods. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - policies.yaml
