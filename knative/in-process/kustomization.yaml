# The source takes the steps of failover and fence itself, without first waiting for the Broker.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
patches:
  - target: {kind: Deployment, name: nodekeeper}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--in-process=failover,fence"}
  - target: {group: (serving|eventing).knative.dev, name: nodekeeper-(failover|fence)}
    patch: |
      {$patch: delete, apiVersion: v1, kind: Any, metadata: {name: any}}
