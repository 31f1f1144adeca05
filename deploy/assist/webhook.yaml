apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: nodekeeper-guard
webhooks:
  - name: assist.nodekeeper.io
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 10
    clientConfig:
      service:
        name: nodekeeper-guard
        namespace: nodekeeper
        path: /validate-eviction
        port: 443
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods/eviction]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - {key: nodekeeper.io/assist, operator: NotIn, values: ["false"]}
    matchConditions:
      - name: not-nodekeepers-own
        expression: "!request.userInfo.username.matches('^system:serviceaccount:[^:]+:nodekeeper(-drain|-release|-assist|-remote)?$')"
