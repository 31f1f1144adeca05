# RBAC alone would let an account that may patch pods change their images, and so act as any ServiceAccount.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-pods
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE]}
  matchConditions:
    - name: nodekeeper
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-drain|-release|-assist|-guard|-remote)?$')
  variables:
    - {name: is, expression: dyn(object).metadata}
    - {name: was, expression: dyn(oldObject).metadata}
    - {name: surges, expression: "!request.userInfo.username.endsWith(':nodekeeper-guard')"}
    - name: labels
      expression: "['nodekeeper.io/assisted'] + (variables.surges ? ['pod-template-hash', 'nodekeeper.io/surged'] : [])"
    - name: annotations
      expression: |-
        ['nodekeeper.io/eviction-request'] + (variables.surges ?
        ['nodekeeper.io/surged-from', 'nodekeeper.io/surged-by', 'nodekeeper.io/surged-at', 'karpenter.sh/do-not-disrupt'] : [])
    - {name: labelsNow, expression: "object.metadata.?labels.orValue({})"}
    - {name: labelsBefore, expression: "oldObject.metadata.?labels.orValue({})"}
    - {name: annotationsNow, expression: "object.metadata.?annotations.orValue({})"}
    - {name: annotationsBefore, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
    - expression: |-
        object.spec == oldObject.spec &&
        [variables.is, variables.was].all(m, m.all(key,
          key in ['labels', 'annotations', 'ownerReferences', 'managedFields'] || variables.is[?key] == variables.was[?key]))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    - expression: |-
        [variables.labelsNow, variables.labelsBefore].all(m, m.all(key,
          key in variables.labels || variables.labelsNow[?key] == variables.labelsBefore[?key])) &&
        [variables.annotationsNow, variables.annotationsBefore].all(m, m.all(key,
          key in variables.annotations || variables.annotationsNow[?key] == variables.annotationsBefore[?key]))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    # The hash only moves from one label to the other, so a pod cannot be put in another ReplicaSet or Service.
    - expression: |-
        variables.labelsNow[?'pod-template-hash'].or(variables.labelsNow[?'nodekeeper.io/surged']) ==
        variables.labelsBefore[?'pod-template-hash'].or(variables.labelsBefore[?'nodekeeper.io/surged'])
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
    - expression: |-
        variables.is.?ownerReferences == variables.was.?ownerReferences || (variables.surges &&
        ('nodekeeper.io/surged' in variables.labelsNow) != ('nodekeeper.io/surged' in variables.labelsBefore) &&
        [variables.is, variables.was].all(m, m.?ownerReferences.orValue([]).all(o,
          (o.?controller.orValue(false) && o.apiVersion == 'apps/v1' && o.kind in ['ReplicaSet', 'Deployment']) ||
          (o in variables.is.?ownerReferences.orValue([]) && o in variables.was.?ownerReferences.orValue([])))))
      message: nodekeeper may change only the labels, annotations and owner that a surge needs
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-pods
spec:
  policyName: nodekeeper-pods
  validationActions: [Deny]
---
# The history calls an evictor verified because of this: only nodekeeper can note a request on a pod.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-evictor
spec:
  matchConstraints:
    objectSelector:
      matchExpressions:
        - {key: nodekeeper.io/assisted, operator: Exists}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods, pods/status], operations: [CREATE, UPDATE]}
  validations:
    - expression: |-
        !('nodekeeper.io/assisted' in object.metadata.?labels.orValue({})) ||
        (oldObject != null && 'nodekeeper.io/assisted' in oldObject.metadata.?labels.orValue({}) &&
          object.metadata.?annotations[?'nodekeeper.io/eviction-request'] == oldObject.metadata.?annotations[?'nodekeeper.io/eviction-request']) ||
        authorizer.group('nodekeeper.io').resource('evictionnotes').check('create').allowed()
      message: only nodekeeper may set the label nodekeeper.io/assisted, or change the request that goes with it
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-evictor
spec:
  policyName: nodekeeper-evictor
  validationActions: [Deny]
