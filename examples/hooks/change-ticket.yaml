# A drain starts only if its reason names a ticket that is approved: nodekeeper drain NODE --reason "CHG-123 new disk"
# Change TICKETS, and the last line, to suit your tracker. busybox does not check certificates: for HTTPS, use an image with curl.
apiVersion: nodekeeper.io/v1alpha1
kind: DrainHook
metadata:
  name: change-ticket
spec:
  at: BeforeCordon
  podTemplate: change-ticket
---
apiVersion: v1
kind: PodTemplate
metadata:
  name: change-ticket
  namespace: nodekeeper
template:
  spec:
    containers:
      - name: check
        image: busybox:1.37.0
        env:
          - {name: TICKETS, value: "http://tickets.example.com/api/changes"}
        command: [sh, -euc]
        args:
          - |
            # Anyone who may ask for a drain chooses its reason, so only the ticket's number goes into the URL.
            ticket=$(echo "$DRAIN_REASON" | grep -oE 'CHG-[0-9]+' | head -n 1)
            [ -n "$ticket" ] || { echo "the drain's reason names no ticket, such as CHG-123"; exit 1; }
            answer=$(timeout 10 wget -q -O - "$TICKETS/$ticket")
            echo "$answer" | grep -qE '"state": *"approved"' || { echo "$ticket is not approved"; exit 1; }
