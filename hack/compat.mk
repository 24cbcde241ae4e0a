.PHONY: released-commit check-compat test-install

RELEASED ?= $(shell cat hack/released)

released-commit:
	@if [[ $$(git rev-parse --is-shallow-repository) == true ]]; then git fetch --quiet --unshallow; fi
	@git cat-file -e '$(RELEASED)^{commit}' || { echo "this clone lacks the commit $(RELEASED), which hack/released names" >&2; exit 1; }

check-compat: released-commit ## Fail if the Go API, a CRD, a command or a flag breaks what the commit in hack/released has.
	released=$$(mktemp -d); trap 'rm -rf "$$released"' EXIT; \
	git archive '$(RELEASED)' | tar -x -C "$$released"; \
	go run ./hack/apicheck "$$released" .

test-install: tools ## Install the last commit from an archive and with go install, and run the README's job.
	hack/test-tagged.sh install
