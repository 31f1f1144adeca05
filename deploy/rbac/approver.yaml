# The history calls an approver verified because of this. It also keeps one from doing more to a hook's status than approve.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-approver
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodekeeper.io], apiVersions: ["*"], resources: [drainhooks/status], operations: [UPDATE]}
  variables:
    - {name: is, expression: "dyn(object).?status.orValue({})"}
    - {name: was, expression: "dyn(oldObject).?status.orValue({})"}
  validations:
    - expression: variables.is.?approvals.orValue([]).all(a, a in variables.was.?approvals.orValue([]) || a.by == request.userInfo.username)
      messageExpression: "'an approval must be in your own name: ' + request.userInfo.username"
    # The function hook may update the status. An approver, and the function audit, may only patch it.
    - expression: |-
        authorizer.group('nodekeeper.io').resource('drainhooks').subresource('status').check('update').allowed() ||
        [variables.is, variables.was].all(s, s.all(key, key in ['approvals', 'warnings'] || variables.is[?key] == variables.was[?key]))
      message: an approver may change only status.approvals
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-approver
spec:
  policyName: nodekeeper-approver
  validationActions: [Deny]
