# Does kured's job: reboots each node that has /var/run/reboot-required, one at a time, on weekday nights.
# It needs the sentinel, and a provider that can restart machines or the maintenance component.
apiVersion: nodekeeper.io/v1alpha1
kind: NodeGroup
metadata: {name: nightly}
spec:
  selector:
    matchLabels: {pool: general}
  rebootWhen: RebootRequired
  window: {days: [Mon, Tue, Wed, Thu], start: "22:00", end: "04:00", timeZone: Europe/Zurich}
  minReadySeconds: 300   # each node must be back for this long before the next goes
