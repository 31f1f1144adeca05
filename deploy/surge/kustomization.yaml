# Opt-in: the rights that a surge needs. List this folder under `components:`.
# Whoever may patch any pod can change its image, and so act as its ServiceAccount.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - roles.yaml
