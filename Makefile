# Every target fetches or builds the programs that it needs, into bin/tools.
# KUBERNETES_BIN=DIR takes the Kubernetes programs from a folder instead. KUBERNETES=1.31.4 runs the tests on that version.

TOOLS := $(CURDIR)/bin/tools
OTHER_KUBERNETES := $(if $(KUBERNETES),$(CURDIR)/bin/kubernetes-$(KUBERNETES))
export PATH := $(addsuffix :,$(OTHER_KUBERNETES))$(TOOLS):$(PATH)
# All is built as ko builds the image, so that one build cache serves it all. Only the race detector needs cgo.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath

CONTROLLER_GEN := sigs.k8s.io/controller-tools/cmd/controller-gen@v0.23.0
GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
KARPENTER := sigs.k8s.io/karpenter@v1.15.2
ALERTMANAGER := github.com/prometheus/alertmanager/cmd/alertmanager@v0.28.1
GO_BUILD := go build
CONTROL_PLANE := $(or $(OTHER_KUBERNETES),$(TOOLS))/kube-apiserver $(addprefix $(TOOLS)/,etcd kwok)

# RELEASE is the commit that today's build must stay compatible with, and be able to upgrade from.
RELEASE := 3eac75ad4879153de28a269a47eaee065aac693a
RELEASED := $(CURDIR)/bin/_released/$(RELEASE)

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LDFLAGS := -X github.com/nodekeeper/nodekeeper/internal/version.version=$(VERSION)

.PHONY: help build demo demo-programs playground test test-long test-changed test-programs test-e2e test-others test-long-e2e test-long-others test-nodes test-postgres test-bare-metal test-karpenter test-faults test-random test-forecast fuzz bench bench-karpenter bench-nodes bench-rollout bench-scale bench-soak node-programs install-programs picture generate lint compat presubmit

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand -t 16

build: ## Build bin/nodekeeper, and its names as a kubectl plugin
	@echo "==> building nodekeeper (some minutes, the first time)"
	@go build -ldflags '$(LDFLAGS)' -o bin/nodekeeper ./cmd/nodekeeper
	@ln -sf nodekeeper bin/kubectl-nodekeeper
	@ln -sf nodekeeper bin/kubectl_complete-nodekeeper

test test-long test-nodes test-postgres test-bare-metal test-karpenter test-faults bench bench-karpenter bench-nodes bench-rollout bench-scale bench-soak: export TEST_NODEKEEPER := $(CURDIR)/bin/nodekeeper
compat test test-long test-nodes test-postgres test-bare-metal test-karpenter test-faults test-random test-forecast bench bench-karpenter bench-nodes bench-rollout bench-scale bench-soak: export TEST_STRICT := true
compat test-long test-nodes test-postgres test-bare-metal bench-nodes: export TEST_RELEASED := $(RELEASED)

# The demo has only six nodes, so its programs are built to compile quickly, and not to run quickly.
DEMO := $(CURDIR)/bin/for-demo
$(DEMO)/% demo-programs: GO_BUILD := GOGC=400 GOMEMLIMIT=1GiB go build -gcflags='all=-N -l -dwarf=false'
demo playground picture: export PATH := $(DEMO):$(PATH)
demo playground picture: export TEST_NODEKEEPER := $(DEMO)/nodekeeper

demo: demo-programs ## Show nodekeeper at work on a real control plane
	@exec $(DEMO)/demo

playground: demo-programs ## Leave that cluster up to play with, until Ctrl-C
	@exec $(DEMO)/demo playground

picture: demo-programs ## Remake the README's picture from a real run
	@exec $(DEMO)/demo picture docs/picture.svg

demo-programs: $(TOOLS)/kube-apiserver $(DEMO)/etcd $(DEMO)/kwok
	@echo "==> building nodekeeper, without the clouds' libraries"
	@$(GO_BUILD) -ldflags '-w $(LDFLAGS)' -o $(DEMO)/ ./cmd/kubectl-nodekeeper ./test/demo
	@ln -sf kubectl-nodekeeper $(DEMO)/nodekeeper

# `make test` leaves these suites, and test/long, to `make test-long`.
LONG := ./test/install ./test/faults ./test/random ./test/compat
# These start goroutines or share state between steps, so `make test-long` repeats them under the race detector.
CONCURRENT := ./functions/drain ./functions/query $(addprefix ./internal/,app/... engine/... model/machines providers/... webhooks/...) ./pkg/...
GO_TEST := GOGC=400 go test -count=1 -vet=off -timeout 30m $(TEST_FLAGS)

# The end-to-end tests mostly wait, so the others run meanwhile. They give way, because missed heartbeats would fail nodes.
test: test-programs ## Test the packages and the binary, on a real control plane
	@$(MAKE) --no-print-directory --keep-going --jobs 2 test-e2e test-others

test-long: test-programs $(RELEASED) ## Test the long scenarios, the installs, samples of the faults and random runs, and for races
	CGO_ENABLED=1 go build -race -ldflags -w -o bin/race/nodekeeper ./cmd/nodekeeper
	@$(MAKE) --no-print-directory --keep-going --jobs 2 test-long-e2e test-long-others

test-programs: build $(CONTROL_PLANE) $(addprefix $(TOOLS)/,moto_server promtool prometheus alertmanager helm fence_ipmilan)

test-e2e:
	$(GO_TEST) ./test/e2e

# The slowest packages go first, so that none runs alone at the end. Each often waits for its API server, so three share two cores.
test-others:
	nice env $(GO_TEST) -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) $$(go list ./internal/safety ./internal/cli ./... | grep -vxF "$$(go list ./test/e2e ./test/long $(LONG))")

test-long-e2e:
	TEST_NODEKEEPER=$(CURDIR)/bin/race/nodekeeper TEST_PLAIN=$(CURDIR)/bin/nodekeeper $(GO_TEST) ./test/long

test-long-others:
	nice env $(GO_TEST) $(LONG)
	nice env CGO_ENABLED=1 $(GO_TEST) -race $(CONCURRENT)

test-changed: $(CONTROL_PLANE) ## Vet and test the packages whose Go files differ from BASE (HEAD)
	@hack/test-changed.sh '$(or $(BASE),HEAD)' env $(GO_TEST)

# Kubernetes takes 50 s to mark a dead node. The tests need not wait for that, but the measurements must.
test-nodes: ## Install the image on three real nodes, and cut their power and cables; needs root, or CONTEXT and IMAGE
	@NODE_GRACE=20 test/nodes/run.sh -test.v -test.failfast -test.run 'OnRealNodes/($(ONLY))' $(if $(SKIP),-test.skip 'OnRealNodes/($(SKIP))')

test-postgres: $(TOOLS)/psql ## Reboot and fail real nodes under a real PostgreSQL, and run the example hooks; needs root
	@NODE_GRACE=20 test/nodes/run.sh -test.v -test.failfast -test.run 'Postgres/($(ONLY))'

test-bare-metal: $(TOOLS)/fence_ipmilan ## Follow docs/get-started.md on real nodes, and have simulated BMCs switch them; needs root
	@NODE_GRACE=20 test/nodes/run.sh -test.v -test.failfast -test.run 'BareMetal/(get-started|$(ONLY))'

bench-nodes: ## Measure a workload's outage on real nodes, beside Kubernetes alone; needs root
	@test/nodes/run.sh -test.run '^$$' -test.bench '/($(ONLY))' -test.benchtime 1x

node-programs: $(addprefix $(TOOLS)/,etcd kubelet coredns crane prometheus)
install-programs: $(addprefix $(TOOLS)/,kube-apiserver ko helm) $(RELEASED)

test-faults: $(CONTROL_PLANE) ## Try every crash point, failed call and lost or repeated event, and print the counts
	TEST_FAULTS=all go test -count=1 -timeout 60m -v ./test/faults | grep --line-buffered -vE '^ *(=== |--- PASS)' | tee bin/faults.log
	@grep -q '^ok' bin/faults.log

SEEDS ?= 1-2000
test-random: $(CONTROL_PLANE) ## Hold the safety promises against the random runs that SEEDS names
	cd test/random && TEST_SEEDS=$(SEEDS) go test -count=1 -timeout 0

CLUSTERS ?= 200
test-forecast: $(CONTROL_PLANE) ## Check `nodekeeper plan` against the real scheduler, on CLUSTERS random clusters
	cd internal/cli/forecast && TEST_CLUSTERS=$(CLUSTERS) go test -count=1 -timeout 0 -run AgreesWithTheScheduler

FUZZTIME ?= 30s
fuzz: ## Fuzz each parser for FUZZTIME
	@git grep -o '^func Fuzz[A-Za-z]*' | sed -E 's|/[^/]*:func | |' | while read -r dir name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "./$$dir" || exit 1; done

bench: build $(CONTROL_PLANE) ## Measure drains, failovers and cold starts beside kubectl and Kubernetes alone
	go test -run '^$$' -bench '$(or $(ONLY),Drain|Failover|ColdStart)' -benchtime 1x -timeout 60m ./test/bench

# Karpenter listens on every interface, so it runs in a network namespace of its own.
WITH_KARPENTER := TEST_KARPENTER=$(TOOLS)/karpenter unshare --map-root-user --net sh -c 'ip link set lo up && exec "$$@"' -
test-karpenter: build $(CONTROL_PLANE) $(TOOLS)/karpenter ## Have Karpenter delete, drift and consolidate a node, with and without nodekeeper
	go test -c -tags karpenter -o bin/karpenter.test ./test/karpenter
	cd test/karpenter && $(WITH_KARPENTER) ../../bin/karpenter.test -test.parallel 3 -test.run '/$(ONLY)'

bench-karpenter: build $(CONTROL_PLANE) $(TOOLS)/karpenter ## Measure the drains beside Karpenter too
	go test -c -o bin/bench.test ./test/bench
	$(WITH_KARPENTER) bin/bench.test -test.run '^$$' -test.bench '$(or $(ONLY),Drain)' -test.benchtime 1x

bench-rollout: build $(CONTROL_PLANE) $(RELEASED) ## Measure a rolling reboot among Jobs, beside the last release
	cd $(RELEASED) && go build -buildvcs=false -o bin/nodekeeper ./cmd/nodekeeper
	TEST_RELEASED_BINARY=$(RELEASED)/bin/nodekeeper go test -run '^$$' -bench Rollout -benchtime 1x -timeout 60m ./test/bench

bench-scale: build $(CONTROL_PLANE) ## Measure at up to 5,000 nodes, 150,000 pods and 3,000 queued drains
	go test -run '^$$' -bench '$(or $(ONLY),Queue|Storm|FullSize|Scale|Leases)' -benchtime 1x -timeout 90m ./test/bench

bench-soak: build $(CONTROL_PLANE) ## Measure drains and failovers for ten minutes, beside bad objects, callers and machines
	go test -run '^$$' -bench Soak -benchtime 1x -timeout 60m ./test/bench

generate: $(TOOLS)/controller-gen ## Remake the CRDs, roles, Knative objects, chart and reference
	controller-gen object crd paths=./pkg/apis/... output:crd:dir=deploy/crds
	go run ./hack/generate

lint: $(addprefix $(TOOLS)/,golangci-lint actionlint) ## Run go vet, golangci-lint and actionlint
	actionlint
	go vet -tags nodes,karpenter ./...
	golangci-lint run
	cd examples/rack && go vet ./... && golangci-lint run

compat: $(CONTROL_PLANE) $(TOOLS)/helm $(RELEASED) ## Check that the programs, names, flags, values and manifests that the last release documents still work
	test/compat/programs.sh $(RELEASED)
	$(GO_TEST) -run 'TestNothingReleasedIsLost|TestTheReleasesExamples' ./test/compat ./test/install

presubmit: generate lint compat test test-long ## All that CI checks; fails if a generated file or a go.mod is stale
	go mod tidy -diff
	cd test/tools && go mod tidy -diff
	cd examples/rack && go mod tidy -diff
	@test -z "$$(git status --porcelain)" || { git status --short; echo "these files are stale or not committed"; exit 1; }

$(addprefix $(TOOLS)/,kube-apiserver kubelet coredns psql moto_server promtool prometheus helm fence_ipmilan):
	@KUBERNETES= test/tools/fetch.sh $(@F) $(TOOLS)

$(CURDIR)/bin/kubernetes-%/kube-apiserver:
	@KUBERNETES=$* test/tools/fetch.sh $(@F) $(@D)

$(TOOLS)/etcd $(DEMO)/etcd: test/tools/go.mod
	@echo "==> building etcd (up to a minute, the first time)"
	@cd test/tools && $(GO_BUILD) -ldflags -w -o $@ go.etcd.io/etcd/server/v3 && touch $@

# kwok would write back a boot ID that it read earlier, over the new one of a simulated reboot.
$(TOOLS)/kwok $(DEMO)/kwok: test/tools/go.mod
	@echo "==> building kwok and Kubernetes' libraries (a minute or two, the first time)"
	@cd test/tools && $(GO_BUILD) -ldflags -w -o $@ sigs.k8s.io/kwok/cmd/kwok && touch $@
	@cd "$$(cd test/tools && go list -m -f '{{.Dir}}' sigs.k8s.io/kwok)/kustomize/stage" && \
		for stage in node/fast/*-*.yaml node/heartbeat-with-lease/*-*.yaml pod/fast/*-*.yaml; do echo ---; cat "$$stage"; done | \
		sed '/^ *bootID:/d' > $@-stages.yaml

# Its program is called kwok too, and needs a newer Go.
$(TOOLS)/karpenter:
	@echo "==> building Karpenter (some minutes, the first time)"
	@export GOTOOLCHAIN=go1.27.3 && GOBIN=$@-build go install $(subst @,/kwok@,$(KARPENTER)) && cd "$$(go list -m -f '{{.Dir}}' $(KARPENTER))" && \
		for crd in pkg/apis/crds/*.yaml kwok/apis/crds/*.yaml; do echo ---; cat "$$crd"; done > $@-crds.yaml
	@mv $@-build/kwok $@ && rmdir $@-build

$(TOOLS)/controller-gen:
	@echo "==> building controller-gen"
	@GOBIN=$(TOOLS) go install $(CONTROLLER_GEN)

# Debian's build starts only if its templates are installed.
$(TOOLS)/alertmanager:
	@echo "==> building alertmanager"
	@GOBIN=$(TOOLS) go install $(ALERTMANAGER)

$(TOOLS)/actionlint:
	@GOBIN=$(TOOLS) go install $(ACTIONLINT)

$(RELEASED):
	@git cat-file -e $(RELEASE) || { echo "this clone lacks the commit $(RELEASE): run git fetch --unshallow"; exit 1; }
	@mkdir -p $@ && git archive $(RELEASE) | tar -x -C $@

$(TOOLS)/golangci-lint:
	@echo "==> building golangci-lint (two minutes, the first time)"
	@GOBIN=$(TOOLS) go install $(GOLANGCI_LINT)

-include hack/deploy.mk
