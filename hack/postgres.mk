.PHONY: bench-postgres

bench-postgres: tools ## Compare the PostgreSQL sink with a plain COPY, over two million rows.
	go test ./connectors/postgres -run '^$$' -bench SinkBesideCopy -benchtime 2000000x -timeout 30m $(BENCH)
