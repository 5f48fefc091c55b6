.PHONY: test test-upstream lint e2e e2e-agents bench fuzz generate

# Needs only Go. It finds or installs kube-apiserver and etcd.
test:
	@go run ./internal/apiserver/find
	go test -timeout 20m $(TESTFLAGS) ./...

# The tests that read reference material, from the folder in CORBEL_SHARED.
# Istio's programs are built first, or several tests would each compile them.
test-upstream:
	for program in pilot-discovery istioctl; do CGO_ENABLED=0 go -C e2e/tools tool -n $$program >/dev/null || exit; done
	go test -tags upstream -timeout 20m $(TESTFLAGS) $$(grep -rl --include="*_test.go" "^//go:build upstream" . | xargs -n1 dirname | sort -u)

lint:
	go vet -tags upstream,e2e,agents ./...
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

generate:
	go generate ./...
