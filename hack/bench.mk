.PHONY: bench bench-large

bench: ## Compare with Flink on Nexmark. BENCH holds flags; see hack/nexmark/README.md.
	go build -o bin/nexmark ./examples/nexmark
	go run ./hack/nexmark $(BENCH)

bench-large: tools ## Measure rescaling, recovery and checkpoints with gigabytes of state.
	hack/bench-large.sh $(BENCH)
