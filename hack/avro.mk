.PHONY: bench-avro

bench-avro: ## Measure jobs that read Avro records of 200 bytes.
	go test ./test/formats -run '^$$' -bench Avro -benchtime 3x $(BENCH)
