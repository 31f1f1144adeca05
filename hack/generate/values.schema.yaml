# The schema of the chart's values. The generator adds the settings, and writes deploy/chart/values.schema.json.
$schema: http://json-schema.org/draft-07/schema#
type: object
additionalProperties: false
required: [image, settings, serviceAccount, guard, assist, hooks, maintenance, sentinel, networkPolicies, knative, monitoring]
definitions:
  strings: {type: object, additionalProperties: {type: string}}
  objects: {type: array, items: {type: object}}
  replicas: {type: integer, minimum: 1}
  switch: {type: object, additionalProperties: false, properties: {enabled: {type: boolean}}}
properties:
  global: {type: object}
  enabled: {type: boolean, description: For a chart that has this one as a dependency.}
  image:
    type: object
    additionalProperties: false
    properties:
      repository: {type: string, pattern: '^(.*/)?[^:@/]*$'}
      tag: {type: string, pattern: '^([\w.-]+(@sha256:[0-9a-f]{64})?)?$'}
      pullSecrets: {type: array, items: {type: string}}
  settings:
    type: object
    additionalProperties: false
    patternProperties:
      ^(AWS_.+|AZURE_.+|GOOGLE_.+|HTTPS?_PROXY|NO_PROXY|SSL_CERT_.+|GOGC|GOMEMLIMIT)$: {type: [string, integer, boolean, "null"]}
  credentials: {$ref: "#/definitions/strings"}
  notifyURL: {type: string}
  prometheusToken: {type: string}
  serviceAccount:
    type: object
    additionalProperties: false
    properties:
      annotations: {$ref: "#/definitions/strings"}
  podLabels: {$ref: "#/definitions/strings"}
  podAnnotations: {$ref: "#/definitions/strings"}
  replicas: {$ref: "#/definitions/replicas"}
  resources: {type: object}
  guard:
    type: object
    additionalProperties: false
    properties:
      replicas: {$ref: "#/definitions/replicas"}
      resources: {type: object}
  nodeSelector: {$ref: "#/definitions/strings"}
  tolerations: {$ref: "#/definitions/objects"}
  affinity: {type: object}
  volumes: {$ref: "#/definitions/objects"}
  volumeMounts: {$ref: "#/definitions/objects"}
  surge: {$ref: "#/definitions/switch"} # It has no effect, since every install may surge.
  assist: {$ref: "#/definitions/switch"}
  hooks: {$ref: "#/definitions/switch"}
  maintenance: {$ref: "#/definitions/switch"}
  sentinel: {$ref: "#/definitions/switch"}
  networkPolicies: {$ref: "#/definitions/switch"}
  knative: {$ref: "#/definitions/switch"}
  monitoring:
    type: object
    additionalProperties: false
    properties:
      enabled: {type: boolean}
      labels: {$ref: "#/definitions/strings"}
      runbookURL: {type: string}
