# Opt-in: turns /var/run/reboot-required into the Node condition RebootRequired. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - access.yaml
  - daemonset.yaml
