# Opt-in: scraping, alerts and a dashboard, for the Prometheus Operator and Grafana. List this folder under `components:`.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - podmonitor.yaml
  - rules.yaml
configMapGenerator:
  - name: nodekeeper-dashboard
    namespace: nodekeeper
    files: [nodekeeper.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
