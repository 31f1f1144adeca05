version: "2"

run:
  timeout: 20m
  build-tags: [nodes]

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
    # A package imports only from the layers before its own:
    #   internal/text < pkg/apis < pkg/event < pkg/provider, internal/engine/workers < pkg/function < internal/... < internal/webhooks/guard
    #   < functions/NAME < functions < internal/{app,cli,hosted} < pkg/nodekeeper, cmd, deploy, hack < test
    depguard:
      rules:
        product:
          files: ["!$test", "!**/test/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper/test, desc: the product holds no simulation or test code}
        text:
          files: ["!$test", "**/internal/text/*.go", "**/pkg/apis/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper, desc: this is the first layer}
        event:
          files: ["!$test", "**/pkg/event/*.go"]
          list-mode: lax
          allow: [github.com/nodekeeper/nodekeeper/pkg/apis]
          deny: &ours
            - {pkg: github.com/nodekeeper/nodekeeper, desc: that is a later layer or a sibling}
        provider:
          files: ["!$test", "**/pkg/provider/**", "**/internal/engine/workers/*.go"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        function:
          files: ["!$test", "**/pkg/function/*.go"]
          list-mode: lax
          allow:
            - github.com/nodekeeper/nodekeeper/internal/text
            - github.com/nodekeeper/nodekeeper/internal/engine/workers
            - github.com/nodekeeper/nodekeeper/pkg/apis
            - github.com/nodekeeper/nodekeeper/pkg/event
            - github.com/nodekeeper/nodekeeper/pkg/provider
          deny: *ours
        internal:
          files: ["!$test", "**/internal/**", "!**/internal/app/**", "!**/internal/cli/**", "!**/internal/app/hosted/**", "!**/pkg/nodekeeper/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper/internal/webhooks/guard, desc: that is a later layer}
        below-the-table:
          files: ["!$test", "**/internal/**", "**/pkg/**", "**/functions/*/*.go", "!**/internal/app/**", "!**/internal/cli/**", "!**/internal/app/hosted/**", "!**/pkg/nodekeeper/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper/functions, desc: that is a later layer or a sibling}
        below-the-wiring:
          files: ["!$test", "**/internal/**", "**/pkg/**", "**/functions/**", "!**/internal/app/**", "!**/internal/cli/**", "!**/internal/app/hosted/**", "!**/pkg/nodekeeper/**"]
          deny:
            - {pkg: github.com/nodekeeper/nodekeeper/internal/app, desc: that is a later layer}
            - {pkg: github.com/nodekeeper/nodekeeper/internal/cli, desc: that is a later layer}
            - {pkg: github.com/nodekeeper/nodekeeper/deploy, desc: that is a later layer}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
