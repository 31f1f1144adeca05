# A stage for kwok, beside its own, which make a pod Ready only once. A pod stops being Ready in a reboot. The node
# controller also unsets Ready while it takes the node to be down, which it does until its next pass.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-ready-again
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.status.conditions.[] | select(.type == "Ready") | .status', operator: In, values: ["False"]}
  next:
    statusTemplate: |
      conditions:
        - {type: ContainersReady, status: "True"}
        - {type: Ready, status: "True"}
---
# A pod that is annotated starts-in takes that long to start. The weight puts this stage before kwok's own.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: pod-ready-slowly
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: .status.podIP, operator: DoesNotExist}
      - {key: '.metadata.annotations["starts-in"]', operator: Exists}
  weight: 1
  delay:
    durationFrom: {expressionFrom: '.metadata.annotations["starts-in"]'}
  next:
    statusTemplate: |
      phase: Running
      podIP: {{ PodIPWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace | Quote }}
      startTime: {{ Now | Quote }}
      conditions:
        - {type: ContainersReady, status: "True"}
        - {type: Ready, status: "True"}
