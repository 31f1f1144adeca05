# An example, for kubeadm on Debian or Ubuntu. Replace the script with your own way to update a node.
# The host's apt sources must already offer the version.
apiVersion: v1
kind: PodTemplate
metadata:
  name: nodekeeper-update
  namespace: nodekeeper
template:
  metadata:
    labels:
      app.kubernetes.io/name: nodekeeper-update
  spec:
    priorityClassName: system-node-critical # a kubelet under disk pressure admits only critical pods
    hostPID: true
    hostNetwork: true
    automountServiceAccountToken: false
    enableServiceLinks: false
    containers:
      - name: update
        # The image supplies only nsenter. The script runs in the host's own shell.
        image: busybox:1.37.0
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        command: [nsenter, -t, "1", -m, -u, -i, --, sh, -euc]
        args:
          - |
            : "${KUBELET_VERSION:?is not set}"
            export DEBIAN_FRONTEND=noninteractive
            version=${KUBELET_VERSION#v}
            version=${version%%[-+]*}

            install_held() {
              apt-get install -y -o DPkg::Lock::Timeout=300 -o DPkg::Options::=--force-confold \
                --allow-change-held-packages --allow-downgrades "$1=$version-*"
              apt-mark hold "$1"
            }

            apt-get update
            install_held kubeadm
            kubeadm upgrade node
            # The kubelet comes last: once it reports the version, the update counts as done and this pod is deleted.
            install_held kubelet
            systemctl daemon-reload
            systemctl restart kubelet
