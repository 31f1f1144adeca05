{{/* Made by `make generate`. Do not edit. */}}
{{- if .Values.maintenance.enabled }}
---
# Reboots a systemd host. The script is inline, not in a ConfigMap, because nodekeeper's own
# accounts may write ConfigMaps here and none may write a PodTemplate.
apiVersion: v1
kind: PodTemplate
metadata:
  name: nodekeeper-reboot
  namespace: {{ .Release.Namespace | quote }}
template:
  metadata:
    labels:
      app.kubernetes.io/name: nodekeeper-reboot
  spec:
    priorityClassName: system-node-critical # a kubelet under disk pressure admits only critical pods
    hostPID: true
    hostNetwork: true
    automountServiceAccountToken: false
    enableServiceLinks: false
    containers:
      - name: reboot
        # The image supplies only nsenter. The script runs in the host's own shell.
        image: busybox:1.37.0
        securityContext:
          privileged: true
        terminationMessagePolicy: FallbackToLogsOnError
        command: [nsenter, -t, "1", -m, -u, -i, --, sh, -euc]
        args:
          - |
            : "${EXPECTED_BOOT_ID:?is not set}"
            boot_id=$(cat /proc/sys/kernel/random/boot_id)
            # A kubelet may start this pod again after the reboot that it asked for.
            if [ "$boot_id" != "$EXPECTED_BOOT_ID" ]; then
              echo "not rebooting: this is boot $boot_id, and the request was for $EXPECTED_BOOT_ID"
              exit 0
            fi
            echo "rebooting from boot $boot_id"
            systemctl reboot
---
# An example, for kubeadm on Debian or Ubuntu. Replace the script with your own way to update a node.
# The host's apt sources must already offer the version.
apiVersion: v1
kind: PodTemplate
metadata:
  name: nodekeeper-update
  namespace: {{ .Release.Namespace | quote }}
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodekeeper-maintenance
  namespace: {{ .Release.Namespace | quote }}
rules:
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - create
  - delete
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodekeeper-maintenance
  namespace: {{ .Release.Namespace | quote }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: nodekeeper-maintenance
subjects:
- kind: ServiceAccount
  name: nodekeeper-finish
  namespace: {{ .Release.Namespace | quote }}
- kind: ServiceAccount
  name: nodekeeper
  namespace: {{ .Release.Namespace | quote }}
{{- end }}
