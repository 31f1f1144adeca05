# The functions as Knative Services. The Deployment that is `run` on a plain cluster becomes their source.
# The Broker can die with a node, so the source can take every step of a failover itself.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../deploy/standalone
  - ../functions
  - binding.yaml
  - roles.yaml
patches:
  - target: {kind: Deployment, name: nodekeeper}
    patch: |
      - {op: replace, path: /spec/template/spec/serviceAccountName, value: nodekeeper-source}
      - {op: replace, path: /spec/template/spec/containers/0/args, value: [source, "--fallback=record,remedy,fence,failover,cleanup,release,brake,outage,notify"]}
