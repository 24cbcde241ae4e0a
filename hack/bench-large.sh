#!/usr/bin/env bash
# Runs the benchmarks that need gigabytes: about 25 GB of free disk, and half an hour.
# Arguments go to the test binary, such as: -bench State -large-mb 2000
set -euo pipefail
cd "$(dirname "$0")/.."
exec go test -tags large ./test/large -run '^$' -benchtime 1x -timeout 3h -bench 'State|DiskBound|FiftyRescales' "$@"
