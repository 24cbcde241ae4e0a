.PHONY: store-servers test-stores soak-stores

STORE_FAULTS = go test -count 1 ./test/faults -stores azure,gcs,hdfs,oss

store-servers: tools
	hack/stores.sh

test-stores: store-servers ## Test az://, gs:// and hdfs://, also under faults. It needs a JDK, Maven and Node.js.
	go test -tags stores -count 1 -timeout 20m ./test/stores
	$(STORE_FAULTS) -timeout 20m -parallel 4 -run 'SurvivesEveryKind|ZombieIsFenced'

soak-stores: store-servers ## Inject 200 faults on each of those stores.
	$(STORE_FAULTS) -timeout 3h -parallel 4 -v -run SurvivesEveryKind -trials 3 -rounds 3

soak: soak-stores
