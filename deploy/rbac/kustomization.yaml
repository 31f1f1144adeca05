apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - approver.yaml
  - namespace.yaml
  - nodes.yaml
  - pods.yaml
  - requester.yaml
  - roles.yaml
