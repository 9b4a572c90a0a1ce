# `make test` and `make demo` need only Go. Other targets install the tools they lack.

export PATH := $(CURDIR)/.tools/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
# Its cached findings hold the paths of a checkout, and go wrong in any other.
export GOLANGCI_LINT_CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/golangci-lint$(CURDIR)
INSTALL := bash .ci/install

SCORER_SOURCE := wasm/src/scorer.c
SCORER_CFLAGS := --target=wasm32 -std=c17 -O2 -ffreestanding -mbulk-memory -msimd128 -Wall -Wextra -Werror

VERSION = $(shell git describe --tags --always --dirty)
PLATFORMS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: help demo example test test-race test-arm64 freeze fuzz e2e soak lint lint-web lint-deploy bench bench-cost bench-cold bench-export bench-follow bench-fresh bench-graph bench-names
.PHONY: name-data web web-types wasm wasm-check .tools/scorer.wasm functions dist dist-check deploy terraform-check terraform-emulate .tools/terraform

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-18s %s\n", $$1, $$2 }' Makefile

demo: ## Generate a community, search it and serve it
	go run ./cmd/tsute demo

example: ## Run the example site, with PostgreSQL and tsute; PORT=8300 for another port
	@$(INSTALL) postgres openssl
	@example/site/run

test: ## Run the tests
	go test -timeout 30m ./...

test-race: ## Run the tests under the race detector; PACKAGES=./internal/engine/merger for less
	@$(INSTALL) gcc
	go test -race -timeout 60m $(or $(PACKAGES),./...)

freeze: ## Record what a release promises: its documented names, and a store and a scorer of any new version
	go test ./internal/testkit/promises ./cmd/tsute -run 'TestSurface|TestFreeze' -freeze

test-arm64: ## Check the vector kernels and the bits of scores on arm64, under emulation
	@$(INSTALL) qemu-aarch64
	CGO_ENABLED=0 GOARCH=arm64 go test -trimpath -vet=off -exec qemu-aarch64 ./internal/engine/docset ./internal/engine/geo ./internal/engine/rank
	CGO_ENABLED=0 GOARCH=arm64 go test -trimpath -vet=off -exec qemu-aarch64 -run Architecture .

FUZZTIME ?= 10m
fuzz: ## Fuzz each target for FUZZTIME (10m); FUZZ=Cursor for those that match
	@bash .ci/fuzz '$(FUZZTIME)' '$(FUZZ)'

e2e: ## Run the end-to-end tests
	@$(INSTALL) weed kumo chromium firefox postgres postgres18 mariadb mysqld mongod node_modules curl jq openssl
	@$(INSTALL) caddy docker-compose busybox python3-jwt ruby-jwt
	go test -tags e2e -count=1 -timeout 60m ./e2e/... ./internal/testkit/servers ./internal/ingest/database/connect ./functions/internal/mergerfunc

soak: ## Search, change, compact and collect for 30 minutes, under faults; DURATION=5m and SEED=7 for others
	go test -tags e2e -count=1 -timeout 0 -v -run '^TestSoak$$' ./e2e -soak.duration $(or $(DURATION),30m) -soak.seed $(or $(SEED),$$(date +%s))

lint-web: ## Check the JavaScript and its types
	@$(INSTALL) eslint tsc
	eslint --max-warnings 0 .
	tsc --project .
	bash .ci/web-types --check

lint-deploy: ## Check the Dockerfile, the files in deploy, and the Python and Ruby examples
	@$(INSTALL) dockerfile-utils docker-compose caddy systemd-analyze ruff ruby-jwt
	bash .ci/lint-deploy

lint: lint-web lint-deploy ## Check all the sources, and the workflow
	@$(INSTALL) golangci-lint clang-format-14 clang-tidy-14 shellcheck actionlint
	golangci-lint run ./...
	go mod tidy -diff
	cd internal/namedata && golangci-lint run ./... && go mod tidy -diff
	clang-format-14 --dry-run --Werror $(SCORER_SOURCE)
	clang-tidy-14 --quiet $(SCORER_SOURCE) -- $(SCORER_CFLAGS)
	shellcheck .ci/web-types .ci/run .ci/fuzz .ci/install .ci/lint-deploy example/site/run example/site/processes.sh
	actionlint

bench: ## Measure tsute beside Lucene and Groonga
	@$(INSTALL) lucene groonga word-lists
	go run ./bench

bench-cost: ## Measure what warm searches would cost on AWS; FLAGS='-scale 15000000' for that size too
	@$(INSTALL) word-lists
	go run ./bench -cost $(FLAGS)

bench-cold: ## Measure the first answer from S3 with empty caches; FLAGS='-people 100000' for less
	@$(INSTALL) word-lists
	go run ./bench -cold $(FLAGS)

bench-export: ## Measure export beside each database's dump tool; FLAGS='-only postgres -rows 300000' for less
	@$(INSTALL) postgres mariadb mongod mongodump zstd time
	go run ./bench/export $(FLAGS)

bench-follow: ## Measure following a source of several tables; FLAGS='-database mongodb -members 100000' for another, and less
	@$(INSTALL) postgres mariadb mysqld mongod
	go run ./bench/follow $(FLAGS)

bench-fresh: ## Measure a store's growth, following into S3, changes and overload; FLAGS='-only growth' or '-only following' for one
	@$(INSTALL) word-lists
	go run ./bench -fresh $(FLAGS)

bench-graph: ## Measure _hops, weights, places, paths and suggestions; FLAGS='-people 100000' for less
	@$(INSTALL) word-lists
	go run ./bench -graph $(FLAGS)
	go run ./bench -suggestions $(FLAGS)

bench-names: ## Measure name search beside Meilisearch; FLAGS='-only relevance -people 20000' for less
	@$(INSTALL) meilisearch word-lists census-names
	go run ./bench/names $(FLAGS)

name-data: ## Rebuild the tables of Han variants, nicknames and Japanese readings from their sources
	@$(INSTALL) name-sources
	go -C internal/namedata run .

web: ## Rebuild what the server embeds from the JavaScript sources: web/index.html, web/assets and web/bundles
	go run ./internal/pagebuild

web-types: ## Rebuild the npm package's type declarations, web/types, from the JSDoc
	@$(INSTALL) tsc
	bash .ci/web-types

wasm: .tools/scorer.wasm ## Rebuild wasm/scorer.wasm
	cp $< wasm/scorer.wasm

wasm-check: .tools/scorer.wasm ## Check that wasm/scorer.wasm is what its source builds
	cmp $< wasm/scorer.wasm

# Linking is a step of its own because clang would also run any wasm-opt that it found.
.tools/scorer.wasm:
	@$(INSTALL) clang-14 wasm-ld-14
	@mkdir -p .tools
	clang-14 $(SCORER_CFLAGS) -c -o .tools/scorer.o $(SCORER_SOURCE)
	wasm-ld-14 --no-entry --strip-all --stack-first -z stack-size=16384 -o $@ .tools/scorer.o
	@chmod -x $@

functions: ## Build the zips that Lambda runs
	go run ./internal/release

dist: ## Build a release in dist; VERSION=v1.2.3 to name it, PLATFORMS=linux/amd64 for less
	go run ./internal/release '$(VERSION)' $(PLATFORMS)

dist-check: dist ## Check the release's checksums, and run the demo from its archive, `go install` and the Dockerfile's build
	go test -tags e2e,dist -count=1 -timeout 30m -run TestInstall ./e2e

deploy: functions ## Apply terraform/example to your AWS account (needs Terraform)
	terraform -chdir=terraform/example init
	terraform -chdir=terraform/example apply

terraform-check: .tools/terraform ## Check the Terraform module, and that the functions agree with it
	@$(INSTALL) tflint
	terraform fmt -check -diff -recursive terraform
	terraform -chdir=$< validate
	terraform -chdir=$</example validate
	tflint --chdir=$<
	tflint --chdir=$</example
	terraform -chdir=$< test
	go test -count=1 -timeout 30m -tags terraform -run TestFunctions ./terraform

terraform-emulate: PLATFORMS =
terraform-emulate: dist ## Apply and destroy the example of the release's archive, on emulators of AWS
	@$(INSTALL) terraform moto_server kumo
	go test -count=1 -timeout 30m -tags terraform -run TestApply ./terraform

# Checks work on a copy, to keep clear of the state and the lock file of a real deployment.
.tools/terraform:
	@$(INSTALL) terraform
	rm -rf $@
	mkdir -p $@/example
	cp -R terraform/*.tf terraform/*.json terraform/tests $@
	cp terraform/example/main.tf terraform/example/outputs.tf $@/example
	terraform -chdir=$@ init -plugin-dir="$(CURDIR)/.tools/plugins" >/dev/null
	terraform -chdir=$@/example init -plugin-dir="$(CURDIR)/.tools/plugins" >/dev/null
