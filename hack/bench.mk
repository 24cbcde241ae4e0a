.PHONY: bench bench-sql bench-languages bench-cores bench-latency bench-large bench-cliffs bench-workers

bench: ## Compare with Flink on Nexmark. BENCH holds flags; see hack/nexmark/README.md.
	go build -o bin/nexmark ./examples/nexmark
	go run ./hack/nexmark go $(BENCH)

bench-sql: build ## Compare with Flink on Nexmark's SQL, from a file and from Kafka.
	go run ./hack/nexmark sql $(BENCH)

bench-languages: build ## Compare the same jobs in SQL, in YAML and in Go.
	go build -o bin/handwritten ./hack/nexmark/handwritten
	go run ./hack/nexmark languages $(BENCH)

bench-cores: build ## Compare two cores with one, also with half of all records on one key.
	go run ./hack/nexmark cores $(BENCH)

bench-latency: build ## Measure the time from a record in Kafka to its result there. It needs a JDK and Maven.
	go run ./hack/nexmark latency $(BENCH)

bench-large: tools ## Measure rescaling, recovery and checkpoints with gigabytes of state.
	hack/bench-large.sh $(BENCH)

bench-cliffs: ## Measure the CPU time and peak memory of the jobs in test/large/testdata/cliffs. CASE picks some.
	go test -tags large ./test/large -run '^$$' -benchtime 1x -timeout 1h -bench 'Cliffs/$(CASE)' $(BENCH)

bench-workers: tools ## Measure 8, 32 and 64 worker processes on two shuffles.
	go test -tags large ./test/large -run '^$$' -benchtime 1x -timeout 20m -bench Workers $(BENCH)
