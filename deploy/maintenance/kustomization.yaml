# Opt-in: the pods that reboot and update a host. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - reboot.yaml
  - roles.yaml
  - update.yaml
patches:
  # The pods are privileged, so whoever can create a pod or edit a PodTemplate here is root on every node.
  - patch: |
      apiVersion: v1
      kind: Namespace
      metadata:
        name: nodekeeper
        labels:
          pod-security.kubernetes.io/enforce: privileged
          pod-security.kubernetes.io/audit: restricted
