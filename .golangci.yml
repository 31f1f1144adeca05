version: "2"

run:
  timeout: 20m
  build-tags: [nodes, karpenter]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/nodekeeper/nodekeeper]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    # CONTRIBUTING.md lists the layers. Each rule names all of nodekeeper's own packages that its layer may import.
    depguard:
      rules:
        product:
          files: ["!$test", "!**/test/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper/test, desc: the product has no simulation or test code}
        basics:
          files: ["!$test", "**/internal/text/*.go", "**/internal/version/*.go", "**/internal/engine/workers/*.go", "**/pkg/apis/**", "**/pkg/event/*.go"]
          deny: &ours
            - {pkg: github.com/nodekeeper/nodekeeper, desc: that is a later layer or a sibling}
        contract:
          files: ["!$test", "**/pkg/provider/**", "**/pkg/function/*.go"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/engine/workers
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        engine:
          files: ["!$test", "**/internal/engine/**", "**/internal/metrics/*.go"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/engine
            - github.com/nodekeeper/nodekeeper/internal/metrics
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/internal/version
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/function
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        providers:
          files: ["!$test", "**/internal/providers/**"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/engine/kube
            - github.com/nodekeeper/nodekeeper/internal/engine/messages
            - github.com/nodekeeper/nodekeeper/internal/providers/fenceagents
            - github.com/nodekeeper/nodekeeper/internal/providers/inventory
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        # Of the engine, these have only its Kubernetes client, so they do no scheduling.
        model:
          files: ["!$test", "**/internal/model/**"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/engine/kube
            - github.com/nodekeeper/nodekeeper/internal/metrics
            - github.com/nodekeeper/nodekeeper/internal/model
            - github.com/nodekeeper/nodekeeper/internal/providers/static
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/function
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        jobs:
          files: ["!$test", "**/internal/safety/*.go", "**/internal/webhooks/**", "**/functions/*/*.go"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/engine/kube
            - github.com/nodekeeper/nodekeeper/internal/metrics
            - github.com/nodekeeper/nodekeeper/internal/model
            - github.com/nodekeeper/nodekeeper/internal/providers/static
            - github.com/nodekeeper/nodekeeper/internal/safety
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/function
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
