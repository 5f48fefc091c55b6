.PHONY: test test-race test-outside test-upstream lint e2e e2e-agents bench fuzz generate record

# Needs only Go. It finds or installs kube-apiserver and etcd.
test:
	@go run ./internal/apiserver/find
	go test -timeout 20m $(TESTFLAGS) ./...

# The same tests under the race detector, which needs a C compiler.
test-race:
	@go run ./internal/apiserver/find
	CGO_ENABLED=1 go test -race -timeout 60m $(TESTFLAGS) ./...

# Gets corbel as a user does, from a module zip and from Git, and runs the README's program.
test-outside:
	go test -tags outside -count 1 -timeout 30m $(TESTFLAGS) ./internal/outside

# The tests that read reference material, from the folder in CORBEL_SHARED.
test-upstream:
	go test -tags upstream -timeout 40m $(TESTFLAGS) $$(grep -rl --include="*_test.go" "^//go:build upstream" . | xargs -n1 dirname | sort -u)

lint:
	go vet -tags upstream,e2e,agents,linkerd,arc,vcluster,outside ./...
	golangci-lint run ./...
	go mod tidy -diff

# Real pods on kind clusters.
e2e:
	e2e/run

# The real agents of Cilium and Calico, and the proxies of Istio and Linkerd. Needs Docker, a network, and a machine that can be thrown away.
e2e-agents:
	go test -tags e2e,agents -count 1 -timeout 90m -v ./e2e/suite/agents

# Tries each Fuzz function on FUZZTIME new inputs, or for a time such as 1m. Only the package
# under test is instrumented, since go test -fuzz would rebuild every dependency.
FUZZTIME ?= 3000x
FUZZ ?= $(shell grep -rl --include='*_test.go' '^func Fuzz' . | xargs -n1 dirname | sort -u)
fuzz:
	@set -e; work=$$(mktemp -d); trap 'rm -r "$$work"' EXIT; \
	for dir in $(FUZZ); do \
		go test -c -vet=off -gcflags=-d=libfuzzer -o "$$work/test" $$dir; \
		for name in $$(cd $$dir && "$$work/test" -test.list '^Fuzz'); do \
			(cd $$dir && "$$work/test" -test.run '^$$' -test.fuzz "^$$name\$$" -test.fuzztime $(FUZZTIME) -test.fuzzminimizetime 50x \
				-test.fuzzcachedir "$$work/corpus") >"$$work/log" 2>&1 || { cat "$$work/log"; exit 1; }; \
			echo "ok $$dir $$name"; \
		done; \
	done

# Needs helm, kubectl and GNU time on PATH.
bench:
	go test -run '^$$' -bench . -benchtime 5x -timeout 30m ./internal/bench
	go test -run '^$$' -bench . ./explain
	go test -tags outside -run '^$$' -bench . -benchtime 1x ./internal/outside

# The tables that come from upstream's charts and data. It needs CORBEL_SHARED.
generate:
	go generate ./...

# The records in api and the pages in docs/reference. It refuses to record a break.
record:
	go test ./internal/repocheck -run 'Keep|NeverChange|IsCurrent' -update
