# make bench BENCH='-queries q9,q18 -memory 32m'; hack/nexmark/README.md has the flags and the rules.
.PHONY: bench
bench: ## Run the Nexmark queries beside Flink, and print the table
	CGO_ENABLED=0 go build -o bin/nexmark ./examples/nexmark
	go run ./hack/nexmark $(BENCH)
