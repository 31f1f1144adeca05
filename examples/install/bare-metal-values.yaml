# Helm values for bare metal: fencing and repairs through Redfish BMCs, and reboots for /var/run/reboot-required.
# Add image.repository and image.tag.
#
# The list of machines is in a Secret of your own, and is read again when it changes:
#   kubectl -n nodekeeper create secret generic bmcs --from-file=machines.yaml
# For IPMI, use the provider fence-agents, its image, and NODEKEEPER_FENCE_MACHINES_FILE. See docs/providers.md.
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
maintenance: {enabled: true}
sentinel: {enabled: true}
