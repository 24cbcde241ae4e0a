.PHONY: bench-pipeline
bench-pipeline: ## Time the hourly YAML job over Wikipedia edits from WEIR_SHARED, at two sizes. It needs 1 GB of disk.
	go test -tags reference -run '^$$' -bench Hourly -benchtime 3x ./test/reference
