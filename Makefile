VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PREFIX  ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

GO_BUILD = CGO_ENABLED=0 go build -trimpath \
	-ldflags '-s -w -X github.com/gomap/gomap/cmd.version=$(VERSION)'
GOLANGCI_LINT = go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

PLATFORMS = linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
BINARIES  = $(PLATFORMS:%=.cache/%/gomap)
SHARE     = .cache/share

.PHONY: build test test-cluster lint bench soak install dist clean share $(BINARIES)

build:
	$(GO_BUILD) -o gomap .

test:
	@if [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC) >/dev/null; then \
		set -x; go test -race -timeout 40m ./...; \
	else \
		echo "Testing without the race detector, which needs cgo and a C compiler."; \
		set -x; CGO_ENABLED=0 go test -timeout 40m ./...; \
	fi

# The cluster tests alone. The output shows which were skipped for want of sshd, Slurm or root.
test-cluster:
	go test -count=1 -v -run '^TestCluster' ./test

lint:
	go vet ./...
	GOOS=darwin go vet ./...
	$(GOLANGCI_LINT) run

# A whole run also updates the table in docs/performance.md, and docs/speed.svg.
# A partial one: make bench BENCHFLAGS="-quick -run '^S[1-5]$$'"
bench: build
	go run ./bench -docs docs $(value BENCHFLAGS)

soak: build
	go run ./soak -runs 2000

install: share
	packaging/install.sh gomap $(SHARE) "$(DESTDIR)$(PREFIX)"

dist: share $(BINARIES)
	rm -rf dist
	packaging/dist.sh $(VERSION) $(SHARE) dist $(BINARIES)

clean:
	rm -rf gomap dist .cache

# The man page and the completions, from the same flag definitions as --help.
share: build
	mkdir -p $(SHARE)
	go run ./cmd/gendoc man > $(SHARE)/gomap.1
	./gomap --completion bash > $(SHARE)/gomap.bash
	./gomap --completion zsh > $(SHARE)/_gomap
	./gomap --completion fish > $(SHARE)/gomap.fish

$(BINARIES): .cache/%/gomap:
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) $(GO_BUILD) -o $@ .
