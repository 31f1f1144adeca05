# `make image` builds with this. BASE_IMAGE there, or KO_DEFAULTBASEIMAGE, chooses another base:
# it needs CA certificates, both platforms, and nothing else.
defaultBaseImage: gcr.io/distroless/static-debian12:nonroot
defaultPlatforms: [linux/amd64, linux/arm64]
builds:
  - id: nodekeeper
    main: ./cmd/nodekeeper
    env: [CGO_ENABLED=0] # ko adds -trimpath
    ldflags:
      - -s -w
      - -X github.com/nodekeeper/nodekeeper/internal/version.version={{.Env.VERSION}}
