KO := github.com/google/ko@v0.19.1
CRANE := github.com/google/go-containerregistry/cmd/crane@v0.21.7

DIST ?= dist
OVERLAY ?= knative/default
PLATFORMS ?= linux/amd64,linux/arm64
LAMBDA_ARCH ?= arm64
# These are the flags that ko uses, so that the image and the Lambda package share a build cache.
LAMBDA_BUILD ?= CGO_ENABLED=0 GOOS=linux GOARCH=$(LAMBDA_ARCH) go build -trimpath

KO_ENV = VERSION=$(VERSION) KO_DOCKER_REPO=$(or $(IMAGE),$(error set IMAGE to a repository that you can push to, such as registry.example.com/nodekeeper)) \
	$(if $(BASE_IMAGE),KO_DEFAULTBASEIMAGE=$(BASE_IMAGE))
KO_FLAGS = --bare --tags $(or $(TAG),$(VERSION)) --platform $(PLATFORMS) --image-user 65532:65532

.PHONY: release image image-fence-agents manifest deploy deploy-knative undeploy lambda gcf test-image test-packages

image: $(TOOLS)/ko ## Build the image, for amd64 and arm64, and push it to IMAGE
	$(KO_ENV) ko build $(KO_FLAGS) ./cmd/nodekeeper

image-fence-agents: ## The same on BASE_IMAGE, which must have the agents, with the tag VERSION-fence-agents
	$(if $(BASE_IMAGE),,$(error set BASE_IMAGE to an image that has ClusterLabs' fence agents on its PATH: see docs/providers.md))
	@$(MAKE) --no-print-directory image TAG=$(VERSION)-fence-agents

release: $(TOOLS)/kube-apiserver ## Write the CLI's archives, the chart and the rest of release VERSION, for IMAGE, to dist/VERSION
	@hack/release.sh '$(VERSION)' '$(IMAGE)' '$(DIST)/$(VERSION)'

manifest: $(TOOLS)/ko ## Push the image, and write OVERLAY with its digest to dist/nodekeeper.yaml
	@mkdir -p $(DIST)
	kubectl kustomize $(OVERLAY) > $(DIST)/unresolved.yaml
	$(KO_ENV) ko resolve $(KO_FLAGS) --filename $(DIST)/unresolved.yaml > $(DIST)/nodekeeper.yaml

deploy undeploy: OVERLAY = deploy/standalone
deploy: manifest ## Push to IMAGE, and install in kubectl's current cluster
	kubectl apply --server-side --filename $(DIST)/nodekeeper.yaml

# A SinkBinding takes over the whole list of a Knative Service's containers, and adds its variables again on each update.
deploy-knative: manifest ## The same, as Knative Services; OVERLAY chooses the variant
	kubectl apply --server-side --force-conflicts --filename $(DIST)/nodekeeper.yaml

undeploy: ## Release every node, then remove nodekeeper; for Knative, name the OVERLAY
	deploy/uninstall.sh $(OVERLAY)

lambda: ## Build dist/lambda.zip, for AWS Lambda
	@rm -f $(DIST)/lambda.zip
	$(LAMBDA_BUILD) -tags lambda.norpc -ldflags '-s -w' -o $(DIST)/lambda/bootstrap ./cmd/lambda
	go run github.com/aws/aws-lambda-go/cmd/build-lambda-zip -o $(DIST)/lambda.zip $(DIST)/lambda/bootstrap

# Google builds from source, and wants the function in the module's root package.
gcf: ## Make dist/gcf, the source to upload as a Cloud Run function
	@rm -rf $(DIST)/gcf && mkdir -p $(DIST)/gcf
	go list -deps -f '{{if and .Module .Module.Main .DepOnly}}{{range .GoFiles}}{{$$.ImportPath}}/{{.}}{{"\n"}}{{end}}{{end}}' ./cmd/gcf > $(DIST)/gcf.files
	sed -n "s|^$$(go list -m)/||p" $(DIST)/gcf.files | tar -cf - -T - | tar -xf - -C $(DIST)/gcf
	cp go.mod go.sum LICENSE cmd/gcf/*.go $(DIST)/gcf

# The tests run both packages, made by the same recipes but for this machine.
test: export TEST_PACKAGES := $(CURDIR)/bin/packages
test: test-packages
test-packages:
	$(MAKE) lambda gcf DIST=bin/packages LAMBDA_BUILD='go build'
	cp -r cmd/gcf/testdata/server bin/packages/gcf
	go build -C bin/packages/gcf -ldflags '-s -w' -o ../gcf-server ./server

test-image: $(TOOLS)/ko $(TOOLS)/crane $(TOOLS)/kube-apiserver ## Build the image into a registry on loopback, and check it
	test/install/image.sh

$(TOOLS)/ko:
	@echo "==> building ko (some minutes, the first time)"
	@GOBIN=$(TOOLS) go install $(KO)

$(TOOLS)/crane:
	@echo "==> building crane"
	@GOBIN=$(TOOLS) go install $(CRANE)
