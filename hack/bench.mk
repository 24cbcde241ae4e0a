.PHONY: bench bench-large

# Each script in the folder is one benchmark. They run one after another, so that none disturbs the next.
run-benchmarks = for script in hack/$(1)/*.sh; do echo "== $$script"; "$$script"; done

bench: tools ## Run the benchmarks in hack/bench.
	@$(call run-benchmarks,bench)

bench-large: tools ## Run the benchmarks in hack/bench-large, which need gigabytes of state.
	@$(call run-benchmarks,bench-large)
