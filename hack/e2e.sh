#!/usr/bin/env bash
# e2e.sh [TEST FLAGS]: runs test/e2e on a throwaway cluster. `make e2e` builds the operator's image first.
# With KEEP_CLUSTER=1 the cluster stays up afterwards, for `hack/cluster.sh exec kubectl ...`.
set -euo pipefail
cd "$(dirname "$0")/.."

WEIR_SHARED=$(realpath "${WEIR_SHARED:-../shared}")
export WEIR_SHARED CGO_ENABLED=0
cluster=$PWD/hack/cluster.sh

command -v chromium >/dev/null || { echo "e2e.sh: the dashboard's tests need chromium on PATH" >&2; exit 1; }

# The cluster has no route out, so everything is built before it starts.
go build -ldflags '-s -w' -o bin/tally ./test/internal/tally
go test -c -tags e2e -o bin/e2e.test ./test/e2e

# The release's operator and images, for the test that takes over its jobs.
release=$(mktemp -d)
trap 'rm -rf "$release"' EXIT
git archive "$(<hack/released)" | tar -x -C "$release"
make -C "$release" --silent image IMAGE=localhost/weir:released VERSION=released
go build -C "$release" -ldflags '-s -w' -o bin/tally ./test/internal/tally
rm -rf bin/released && mkdir bin/released
mv "$release"/{config,bin/weir-image.tar,bin/tally} bin/released/
rm -rf "$release"
echo '{resources: [config/default], images: [{name: localhost/weir, newTag: released}]}' >bin/released/kustomization.yaml

finish() {
  if (($? != 0)); then
    "$cluster" exec kubectl logs --namespace weir-system --selector app.kubernetes.io/name=weir --tail 40 || true
  fi
  [[ -n ${KEEP_CLUSTER:-} ]] || "$cluster" down
}
trap finish EXIT

"$cluster" up
"$cluster" import bin/weir-image.tar >/dev/null
"$cluster" import bin/released/weir-image.tar >/dev/null
"$cluster" image localhost/weir-tally:released bin/released/tally >/dev/null
for tag in 1 2; do "$cluster" image "localhost/weir-tally:$tag" bin/tally >/dev/null; done
"$cluster" exec kubectl apply --server-side --kustomize config/default >/dev/null
"$cluster" exec kubectl rollout status --namespace weir-system deployment/weir-operator --timeout 3m

cd test/e2e
"$cluster" exec ../../bin/e2e.test -test.v -test.parallel "${E2E_PARALLEL:-5}" -test.timeout 20m "$@"
