.PHONY: test-kafka soak-kafka

KAFKA_VERSION ?= 4.4.0
KAFKA_TESTS ?= .
KAFKA_SEED ?= 1
TEST_KAFKA = jars=$$(hack/kafka.sh $(KAFKA_VERSION)); go test -tags kafka -count 1 ./test/kafka -jars "$$jars" -seed $(KAFKA_SEED)

test-kafka: ## Test the Kafka connector on three brokers of KAFKA_VERSION. It needs a JDK and Maven.
	$(TEST_KAFKA) -timeout 20m -run '$(KAFKA_TESTS)'

soak-kafka: ## Take a job from Kafka to Kafka through 200 faults, chosen by KAFKA_SEED.
	$(TEST_KAFKA) -timeout 3h -v -run ThroughFaults -faults 200

soak: soak-kafka
