# The history calls a requester verified because of this: nobody can put another's name on a NodeDrain.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodekeeper-requester
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [nodekeeper.io], apiVersions: ["*"], resources: [nodedrains], operations: [CREATE, UPDATE]}
  variables:
    - name: who
      expression: object.metadata.?annotations[?'nodekeeper.io/requested-by'].orValue('')
  validations:
    - expression: oldObject == null || variables.who == oldObject.metadata.?annotations[?'nodekeeper.io/requested-by'].orValue('')
      message: the annotation nodekeeper.io/requested-by cannot be changed
    # A group and a health policy are named by the functions that write their status. intake names the caller whose token it has had reviewed.
    - expression: |-
        oldObject != null || variables.who in ['', request.userInfo.username] ||
        (variables.who.startsWith('NodeGroup ') ?
          authorizer.group('nodekeeper.io').resource('nodegroups').subresource('status').check('update').allowed() :
        variables.who.startsWith('NodeHealthPolicy ') ?
          authorizer.group('nodekeeper.io').resource('nodehealthpolicies').subresource('status').check('update').allowed() :
          authorizer.group('authentication.k8s.io').resource('tokenreviews').check('create').allowed())
      messageExpression: "'the annotation nodekeeper.io/requested-by must be left out, or be your own name: ' + request.userInfo.username"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodekeeper-requester
spec:
  policyName: nodekeeper-requester
  validationActions: [Deny]
