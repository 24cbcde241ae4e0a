.PHONY: soak-capture bench-capture

soak-capture: tools ## Take jobs from PostgreSQL to PostgreSQL through 100 faults each, chosen by CAPTURE_SEED.
	go test ./test/capture -v -timeout 1h -run ThroughFaults -faults 100 -seed $(or $(CAPTURE_SEED),1)

soak: soak-capture

bench-capture: tools ## Measure a snapshot of 10 million rows from PostgreSQL, and a transaction of one million.
	go test ./test/capture -run '^$$' -bench . -benchtime 1x -timeout 1h $(BENCH)
