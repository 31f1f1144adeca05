# Reboots a systemd host. The script is inline, not in a ConfigMap, because nodekeeper's own
# accounts may write ConfigMaps here and none may write a PodTemplate.
apiVersion: v1
kind: PodTemplate
metadata:
  name: nodekeeper-reboot
  namespace: nodekeeper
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
