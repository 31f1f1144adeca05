# RBAC alone would let an account that may patch a Node's status mark it Ready, or change its addresses and labels.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-node-status
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [nodes/status], operations: [UPDATE]}
  matchConditions:
    - name: nodekeeper
      expression: request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-announce)?$')
  variables:
    - {name: is, expression: dyn(object)}
    - {name: was, expression: dyn(oldObject)}
    - {name: types, expression: "['MaintenancePlanned', 'DrainInProgress', 'Drained', 'MaintenanceInProgress']"}
    - {name: now, expression: "dyn(object).status.?conditions.orValue([])"}
    - {name: before, expression: "dyn(oldObject).status.?conditions.orValue([])"}
  validations:
    - expression: |-
        [variables.is, variables.was].all(n,
          n.metadata.all(key, key == 'managedFields' || variables.is.metadata[?key] == variables.was.metadata[?key]) &&
          n.status.all(key, key == 'conditions' || variables.is.status[?key] == variables.was.status[?key]))
      message: nodekeeper may change only its own lifecycle conditions in a Node's status
    # A condition that is False is nobody's claim on the node, so nodekeeper may write over it.
    - expression: |-
        variables.now.all(c, c in variables.before || (c.type in variables.types && c.?reason.orValue('') == 'Nodekeeper')) &&
        variables.before.all(c, c in variables.now || (c.type in variables.types && (c.?reason.orValue('') == 'Nodekeeper' || c.status == 'False')))
      message: nodekeeper may change only its own lifecycle conditions in a Node's status
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-node-status
spec:
  policyName: nodekeeper-node-status
  validationActions: [Deny]
