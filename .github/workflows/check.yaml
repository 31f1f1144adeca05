name: check
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true
jobs:
  # `make test-nodes` is left out, because it needs cgroup v1, which GitHub's runners lack.
  presubmit:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # for the check against the last release
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26.x" # the tools need a later patch release than go.mod names
          check-latest: true
          cache-dependency-path: "**/go.sum"
      - run: make presubmit CONDA=none
