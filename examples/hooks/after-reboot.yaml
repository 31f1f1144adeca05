# A node takes pods again only if its data disk is mounted. Put a file named .mounted on that disk.
# The namespace must admit a hostPath, as it does with the component deploy/maintenance.
apiVersion: nodekeeper.io/v1alpha1
kind: DrainHook
metadata:
  name: disk-mounted
spec:
  at: BeforeRelease
  then: [Reboot, Update]
  podTemplate: disk-mounted
  onNode: true
  timeout: 10m
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: disk-mounted
  namespace: nodekeeper
template:
  spec:
    containers:
      - name: check
        image: busybox:1.37.0
        command: [sh, -c, '[ -e /mnt/data/.mounted ] || { echo "/mnt/data is not mounted on $NODE_NAME"; exit 1; }']
        volumeMounts:
          - {name: data, mountPath: /mnt/data, readOnly: true}
    volumes:
      - {name: data, hostPath: {path: /mnt/data, type: DirectoryOrCreate}}
