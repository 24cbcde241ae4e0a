.PHONY: bench-parquet
bench-parquet: ## Time Parquet beside JSON, and measure the memory for 1,000 partitions. It needs Python's duckdb and 2 GB of disk.
	go test -tags reference -run '^$$' -bench 'ThreeOfTwenty|ThousandPartitions' -benchtime 1x ./test/reference
