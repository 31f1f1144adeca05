apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - nodekeeper.io_clusterfailoverpolicies.yaml
  - nodekeeper.io_drainhooks.yaml
  - nodekeeper.io_failoverpolicies.yaml
  - nodekeeper.io_freezes.yaml
  - nodekeeper.io_nodedisruptions.yaml
  - nodekeeper.io_nodedrains.yaml
  - nodekeeper.io_nodegroups.yaml
  - nodekeeper.io_nodehealthpolicies.yaml
  - nodekeeper.io_nodemachines.yaml
