# An overlay that installs into another namespace, as a dry run.
# Give nodekeeper a namespace of its own: this sets its Pod Security level.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: node-upkeep
resources:
  - ../../../deploy/standalone
components:
  - ../../../deploy/maintenance
patches:
  - patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: nodekeeper-settings, namespace: nodekeeper}
      data: {NODEKEEPER_DRY_RUN: "true"}
