#!/usr/bin/env bash
# uninstall.sh OVERLAY removes nodekeeper from kubectl's current cluster, in the order that leaves
# no webhook blocking and no node cordoned. PATIENCE is the seconds that each wait may take.
set -euo pipefail
overlay=${1:?name the overlay that was applied, such as deploy/standalone} patience=${PATIENCE:-120}

# A node with a surged pod counts too, because only nodekeeper can put that pod back in its ReplicaSet.
marked_nodes() {
  kubectl get nodes --output go-template='{{range .items}}{{$name := .metadata.name}}{{range $key, $_ := .metadata.annotations}}
    {{- if eq $key "nodekeeper.io/marks"}} {{$name}}{{end}}{{end}}{{end}}' &&
    kubectl get nodes --output go-template='{{range .items}}{{$name := .metadata.name}}{{range .status.conditions}}
    {{- if eq (printf "%v" .reason) "Nodekeeper"}} {{$name}}{{end}}{{end}}{{end}}' &&
    kubectl get pods --all-namespaces --selector nodekeeper.io/surged --output jsonpath='{range .items[*]} {.spec.nodeName}{end}'
}

installed=$(kubectl get crd nodedrains.nodekeeper.io --ignore-not-found --output name)
if [[ -n $installed ]]; then
  # The health policies are deleted and the groups paused first, or they would ask for more drains. Hooks would keep nodes cordoned.
  for crd in $(kubectl get crd nodehealthpolicies.nodekeeper.io drainhooks.nodekeeper.io --ignore-not-found --output name); do
    kubectl delete "${crd#*/}" --all
  done
  for group in $(kubectl get nodegroups.nodekeeper.io --output name); do
    kubectl patch "$group" --type merge --patch '{"spec": {"paused": true}}'
  done
  kubectl delete nodedrains.nodekeeper.io --all --timeout "${patience}s"
fi

deadline=$((SECONDS + patience))
while marked=$(marked_nodes) || exit; [[ -n $marked ]]; do
  if ((SECONDS >= deadline)); then
    echo "nodekeeper stays installed, because it has not released: $(xargs -n 1 <<<"$marked" | sort -u | xargs). Ask \`nodekeeper why NODE\`." >&2
    exit 1
  fi
  sleep 1
done

# The configuration goes before the guard, because without the guard it refuses to delete any Ready Node.
kubectl delete validatingwebhookconfiguration nodekeeper-guard --ignore-not-found
# The roles go before the groups, or conform would take off labels and taints that workloads may rely on.
for binding in $(kubectl get --kustomize "$overlay" --ignore-not-found --output name | grep '^clusterrolebinding\.'); do
  kubectl delete "$binding"
done
# The API server can take five minutes to delete a CRD whose objects have never been listed, as when nodekeeper never ran.
for crd in $(kubectl get crd --output name | grep '\.nodekeeper\.io$'); do
  kubectl get "${crd#*/}" --all-namespaces --ignore-not-found >/dev/null
done
# Only the Namespaces have this label. One of another name may hold more than nodekeeper, so it stays.
kubectl delete --kustomize "$overlay" --selector '!pod-security.kubernetes.io/enforce' --ignore-not-found --timeout "${patience}s"
# This waits, because nothing can be installed into a namespace that is terminating.
for namespace in $(kubectl kustomize "$overlay" | sed -nE 's/^  namespace: (nodekeeper|nodekeeper-sentinel)$/\1/p' | sort -u); do
  kubectl delete namespace "$namespace" --ignore-not-found --timeout "${patience}s"
done
