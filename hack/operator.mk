.PHONY: bench-operator

bench-operator: tools ## Measure one operator with 500 jobs, an idle worker, and recovery.
	go test ./test/operator -run '^$$' -bench . -benchtime 1x -timeout 20m
