.PHONY: bench-postgres

bench-postgres: tools ## Compare the PostgreSQL sink with a plain COPY, over five million rows.
	go test ./connectors/postgres -run '^$$' -bench SinkBesideCopy -benchtime 5000000x -timeout 30m $(BENCH)
