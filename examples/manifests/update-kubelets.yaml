# Updates a pool's kubelets, two nodes at a time, and stops at the first that breaks. Update the control plane first.
# It needs the maintenance component, whose script is for kubeadm.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata: {name: batch}
spec:
  selector:
    matchLabels: {pool: batch}
  kubeletVersion: v1.34.3
  maxUnavailable: 2
  drain: {timeout: 20m}
