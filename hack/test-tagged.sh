#!/usr/bin/env bash
# test-tagged.sh TAG: runs the tests that exist only under a build tag, and none of those that `make test` runs.
set -euo pipefail
cd "$(dirname "$0")/.."

test_files() {
  # shellcheck disable=SC2016
  go list "$@" -f '{{$dir := .Dir}}{{range .TestGoFiles}}{{$dir}}/{{println .}}{{end}}{{range .XTestGoFiles}}{{$dir}}/{{println .}}{{end}}' ./... | sort
}

tagged=$(test_files -tags "$1")
plain=$(test_files)
packages=() names=
while read -r file; do
  packages+=("$(dirname "$file")")
  names+=$(sed -nE 's/^func (Test[A-Za-z0-9_]*)\(t .*/|\1/p' "$file" | tr -d '\n')
done < <(comm -23 <(echo "$tagged") <(echo "$plain"))

if [[ -z $names ]]; then
  echo "no test has the tag $1" >&2
  exit 1
fi
go test -tags "$1" -timeout 20m -run "^(${names#|})\$" "${packages[@]}"
