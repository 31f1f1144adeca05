apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../../knative/default
components:
  - ../../../../knative/intake-trigger
  - ../../../../deploy/network-policies
images:
  - name: ko://github.com/nodekeeper/nodekeeper/cmd/nodekeeper
    newName: registry.example.com/nodekeeper
    newTag: v1
