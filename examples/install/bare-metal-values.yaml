# Helm values for bare metal: fencing through the BMCs, and reboots for /var/run/reboot-required.
# The list of machines is the key machines.yaml of your Secret bmcs. It is read again when it changes.
# Add image.repository and image.tag.
settings:
  NODEKEEPER_PROVIDER: redfish
  NODEKEEPER_REDFISH_MACHINES_FILE: /etc/bmcs/machines.yaml
  NODEKEEPER_SUSPECT_AFTER: 15s
  NODEKEEPER_REPAIR: true
volumes:
  - {name: bmcs, secret: {secretName: bmcs}}
volumeMounts:
  - {name: bmcs, mountPath: /etc/bmcs, readOnly: true}
# The reboot pod shuts a host down cleanly, which not every BMC can do. The pod is privileged, so the namespace must admit it.
# The BMC resets a machine only if its node has stopped answering, or if a drain says hardReset.
maintenance: {enabled: true}
sentinel: {enabled: true}
