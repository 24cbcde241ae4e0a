.PHONY: bench bench-sql bench-large bench-cliffs bench-workers

bench: ## Compare with Flink on Nexmark. BENCH holds flags; see hack/nexmark/README.md.
	go build -o bin/nexmark ./examples/nexmark
	go run ./hack/nexmark go $(BENCH)

bench-sql: build ## Compare with Flink on Nexmark's SQL, from a file and from Kafka.
	go run ./hack/nexmark sql $(BENCH)

bench-large: tools ## Measure rescaling, recovery and checkpoints with gigabytes of state.
	hack/bench-large.sh $(BENCH)

bench-cliffs: ## Measure the CPU time and peak memory of the jobs in test/large/testdata/cliffs. CASE picks some.
	go test -tags large ./test/large -run '^$$' -benchtime 1x -timeout 1h -bench 'Cliffs/$(CASE)' $(BENCH)

bench-workers: tools ## Measure 8, 32 and 64 worker processes on two shuffles.
	go test -tags large ./test/large -run '^$$' -benchtime 1x -timeout 20m -bench Workers $(BENCH)
