.PHONY: test-iceberg soak-iceberg bench-iceberg

ICEBERG_VERSION ?= 1.10.1
ICEBERG_TESTS ?= .
ICEBERG_SEED ?= 1
TEST_ICEBERG = jars=$$(hack/iceberg.sh $(ICEBERG_VERSION)); \
  go test -tags iceberg -count 1 ./test/iceberg -jars "$$jars" -seed $(ICEBERG_SEED)

test-iceberg: ## Test the Iceberg sink on the catalog and the reader of ICEBERG_VERSION. It needs a JDK and Maven.
	hack/tools.sh minio
	$(TEST_ICEBERG) -timeout 20m -run '$(ICEBERG_TESTS)'

soak-iceberg: ## Upsert into an Iceberg table through 50 kills and rescales, chosen by ICEBERG_SEED.
	$(TEST_ICEBERG) -timeout 1h -v -run ThroughKills -kills 50

soak: soak-iceberg

bench-iceberg: ## Time a job that appends to one partition and to 1,000, and measure its memory.
	$(TEST_ICEBERG) -run '^$$' -bench . -benchtime 1x
