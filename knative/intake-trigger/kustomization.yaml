# A component that lets outside requests come through the Broker. A Broker passes on no bearer token,
# so with this, whoever can reach the Broker or the intake Service can drain nodes.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - triggers.yaml
patches:
  - target: {group: serving.knative.dev, kind: Service, name: nodekeeper-intake}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: NODEKEEPER_INTAKE_AUTH, value: platform}}
