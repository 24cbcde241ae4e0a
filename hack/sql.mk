.PHONY: soak-sql

soak-sql: ## Compare 5,000 generated queries with DuckDB. It needs Python's duckdb module.
	go test -tags reference ./sql -timeout 1h -run AgainstDuckDB -queries 5000

soak: soak-sql
