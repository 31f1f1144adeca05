image:
  # Where `make image` has pushed it.
  repository: ""
  # In a released chart, the default is the chart's version. The provider fence-agents needs VERSION-fence-agents.
  # It may end in @sha256:DIGEST. Give a number with --set-string.
  tag: ""
  # Names of Secrets in the release's namespace, and in nodekeeper-sentinel if that is enabled.
  pullSecrets: []

# Any setting in docs/reference/settings.md, except the namespace, the ports and NODEKEEPER_INSTALLED_BY. The clouds' own
# variables go here too. A change restarts the pods, and a bad value keeps the new ones from starting.
#   NODEKEEPER_PROVIDER: aws
#   NODEKEEPER_MAX_UNAVAILABLE: 2
#   AWS_REGION: eu-west-1
settings: {}

# The provider's secrets, such as NODEKEEPER_FENCE_MACHINES, kept in the Secret nodekeeper-provider. Or make that Secret yourself.
credentials: {}
# The shoutrrr URL that notifications go to, kept in the Secret nodekeeper-notify. Or make that Secret yourself.
notifyURL: ""
# The bearer token for NODEKEEPER_PROMETHEUS_URL, kept in the Secret nodekeeper-prometheus. Or make that Secret yourself.
prometheusToken: ""

serviceAccount:
  # For workload identity. They go on each account that calls the provider.
  annotations: {}
podLabels: {}
podAnnotations: {}

replicas: 2
# There is no memory limit, because the cache grows with the cluster.
resources:
  requests: {cpu: 100m, memory: 128Mi}
guard:
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 64Mi}

# The next five values apply to both Deployments, but not to Knative's Services.
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
# Your own terms replace this one. Repeat it in each, to stay off virtual-kubelet Nodes.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: type, operator: NotIn, values: [virtual-kubelet]}
volumes: []
volumeMounts: []

# Starts a single replica's replacement first in other tools' drains too, through a webhook on evictions.
assist: {enabled: false}
# Lets nodekeeper run the pods of DrainHooks, in its own namespace.
hooks: {enabled: false}
# The privileged pods that reboot and update a host. The namespace must admit them.
maintenance: {enabled: false}
# A DaemonSet, in the namespace nodekeeper-sentinel, that reports /var/run/reboot-required.
sentinel: {enabled: false}
# Limits who can reach nodekeeper's pods. SECURITY.md says which namespaces to label.
networkPolicies: {enabled: false}
# Runs the functions as Knative Services. It needs Knative Serving and Eventing.
knative: {enabled: false}

# A PodMonitor, a PrometheusRule, and a ConfigMap with a Grafana dashboard. It needs the Prometheus Operator's CRDs.
monitoring:
  enabled: false
  # The labels by which your Prometheus selects them, such as release: kube-prometheus-stack.
  labels: {}
  runbookURL: https://github.com/nodekeeper/nodekeeper/blob/main/docs/runbook.md
