# This adds nothing, since every install may surge. An overlay may still list it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: []
