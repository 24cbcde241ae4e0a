# `make help` lists the targets. More of them are in hack/*.mk.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := build

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weir/tools
export PATH := $(TOOLS):$(PATH)
# One set of flags for every target, so that all share one build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= localhost/weir:dev
ARCH ?= $(shell go env GOARCH)
PLATFORMS ?= $(shell go env GOOS)/$(ARCH)
BUILD = go build -ldflags '-s -w -X main.version=$(VERSION)'
TEST_TOOLS := kube-apiserver etcd kubectl minio kcat promtool helm postgres
# The packages whose goroutines share memory. RACE=./... takes all, and much longer.
RACE ?= ./worker/... ./stream/... ./checkpoint ./internal/objstore ./statebackend/internal/... ./test/runtime

.PHONY: help build tools test test-reference test-browser test-race lint generate check-generated image dist e2e

help: ## List the targets.
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | awk -F ':.*## ' '{printf "  %-16s %s\n", $$1, $$2}'

build: ## Build bin/weir.
	$(BUILD) -o bin/weir ./cmd/weir

tools: ## Install the programs that the tests run.
	hack/tools.sh $(TEST_TOOLS)

test: tools ## Run all tests that need no cluster.
	go test -timeout 20m ./...

test-reference: tools ## Run only the tests that compare with the reference data in WEIR_SHARED.
	hack/test-tagged.sh reference

test-browser: ## Run only the tests that need Chromium on PATH.
	hack/test-tagged.sh browser

test-race: tools ## Run the tests of the packages in RACE under the race detector, which needs a C compiler.
	CGO_ENABLED=1 GOFLAGS='$(GOFLAGS) -race' go test -timeout 60m $(RACE)

lint: ## Run go vet and golangci-lint.
	hack/tools.sh golangci-lint
	go vet -tags browser,e2e,faults,flink,iceberg,install,kafka,large,reference,stores ./...
	$(TOOLS)/golangci-lint run ./...

generate: ## Rewrite the generated files.
	hack/tools.sh controller-gen
	go generate ./...

check-generated: ## Fail if a generated file or go.mod is out of date.
	go mod tidy -diff
	hack/unchanged-by.sh $(MAKE) generate

image: ## Write bin/weir-image.tar, tagged IMAGE, for linux/ARCH. It needs no Docker.
	GOOS=linux GOARCH=$(ARCH) $(BUILD) -o bin/linux-$(ARCH)/ ./cmd/weir ./cmd/weir-entrypoint
	go run ./hack/image -binary bin/linux-$(ARCH)/weir-entrypoint -entrypoint /weir-entrypoint -beside bin/linux-$(ARCH)/weir -tag $(IMAGE) -out bin/weir-image.tar

dist: ## Write an archive to dist/ for each of PLATFORMS, such as "linux/amd64 darwin/arm64".
	rm -rf dist
	for platform in $(PLATFORMS); do \
	  dir=dist/weir-$(VERSION)-$${platform/\//-}; \
	  GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o $$dir/weir ./cmd/weir; \
	  ln -s weir $$dir/kubectl-weir; \
	  ln -s weir $$dir/kubectl_complete-weir; \
	  tar -c LICENSE README.md docs config charts/weir | tar -x -C $$dir; \
	  tar -czf $$dir.tar.gz -C dist $${dir#dist/}; \
	  rm -r $$dir; \
	done
	cd dist && $$(command -v sha256sum || echo shasum -a 256) *.tar.gz >SHA256SUMS

e2e: image released-commit ## Run the end-to-end tests on a cluster.
	hack/e2e.sh

include $(wildcard hack/*.mk)
