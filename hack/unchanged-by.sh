#!/usr/bin/env bash
# unchanged-by.sh COMMAND...: runs the command, and fails if it changed a file that Git does not ignore.
set -euo pipefail

checksums() { git ls-files -z --cached --others --exclude-standard | xargs -0 cksum; }

before=$(checksums)
"$@"
if ! diff <(echo "$before") <(checksums); then
  echo "\`$*\` changed the files above; commit them" >&2
  exit 1
fi
