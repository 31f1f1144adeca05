# Opt-in: lets nodekeeper run the pods of DrainHooks, in its own namespace. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - roles.yaml
