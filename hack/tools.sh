#!/usr/bin/env bash
# tools.sh NAME...: makes sure that each program is in the user's cache, where internal/testenv
# and the Makefile look for it. It needs no root, and writes nothing outside that cache.
#
# Only a version that Weir is tested with counts, wherever it comes from. A program is taken from
# KUBEBUILDER_ASSETS or PATH if that version is there, else from conda-forge if micromamba, mamba
# or conda is installed, else from Debian, else it is built from its Go module.
set -euo pipefail

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/weir
TOOLS=$CACHE/tools
UNPACKED=$CACHE/debian/postgres
KUBERNETES=1.34.3

die() { echo "tools.sh: $*" >&2; exit 1; }

# Sets where the program $1 can be had: its conda-forge package, the Debian packages that may hold it,
# and its Go module, version and main package. Besides a build of that module, a program is a tested one
# if, run with the arguments in ask, it prints a word that matches one in tested.
describe() {
  ask=--version tested='' conda='' debian='' module='' version='' main=''
  case $1 in
    controller-gen)
      module=sigs.k8s.io/controller-tools version=v0.23.0 main=/cmd/controller-gen ;;
    golangci-lint)
      module=github.com/golangci/golangci-lint/v2 version=v2.15.0 main=/cmd/golangci-lint ;;
    kube-apiserver)
      tested=v$KUBERNETES conda=kubernetes-server=$KUBERNETES
      module=k8s.io/kubernetes version=v$KUBERNETES main=/cmd/kube-apiserver ;;
    kubectl)
      ask='version --client' tested=v$KUBERNETES conda=kubernetes-client=$KUBERNETES
      module=k8s.io/kubernetes version=v$KUBERNETES main=/cmd/kubectl ;;
    etcd)
      tested='3.4.16 3.6.17' conda=etcd=3.4.16
      module=go.etcd.io/etcd/server/v3 version=v3.6.17 ;;
    minio)
      tested=RELEASE.2025-01-20T14-49-07Z conda=minio-server=2025.01.20.14.49.07
      module=github.com/minio/minio version=v0.0.0-20260212201848-7aac2a2c5b7c ;;
    helm)
      ask='version --short' tested='v4.2.0 v4.3.2' conda=kubernetes-helm=4.2.0
      module=helm.sh/helm/v4 version=v4.3.2 main=/cmd/helm ;;
    promtool)
      tested=2.42.0 debian='promtool prometheus'
      module=github.com/prometheus/prometheus version=v0.316.0 main=/cmd/promtool ;;
    fake-gcs-server)
      module=github.com/fsouza/fake-gcs-server version=v1.56.1 ;;
    kcat) # conda-forge's build of 1.7.1 gives a commit for its version
      ask=-V tested='1.7.1 f68e26' conda=kafkacat=1.7.1 ;;
    postgres) # Debian keeps only the latest fixes of a major version
      tested='15.* 18.*' conda=postgresql=18.6 ;;
    *) die "there is no recipe for $1" ;;
  esac
}

# Succeeds if the file $1 is a tested version of the program last described.
is_tested() {
  local built word pattern patterns
  [[ -x $1 ]] || return
  built=$(go version -m "$1" 2>/dev/null | awk '$1 == "mod" {print $2 "@" $3}')
  [[ $built == "$module@$version" ]] && return
  [[ -n $tested ]] || return
  read -ra patterns <<<"$tested"
  # Some builds of kubectl ask the current cluster for its version unless they have no configuration.
  # shellcheck disable=SC2086
  for word in $(KUBECONFIG=/dev/null LD_LIBRARY_PATH=$UNPACKED/lib "$1" $ask 2>&1 </dev/null | tr -cs '[:alnum:].-' ' '); do
    for pattern in "${patterns[@]}"; do
      # shellcheck disable=SC2053
      [[ $word == $pattern ]] && return
    done
  done
  return 1
}

link() { is_tested "$2" && ln -sfn "$2" "$TOOLS/$1"; }

from_machine() {
  local found
  while read -r found; do
    link "$1" "$(cd "$(dirname "$found")" && pwd)/$1" && return
    echo "passing over $found, which is not a version that Weir is tested with" >&2
  done < <(PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH$(printf ':%s' /usr/lib/postgresql/*/bin) type -aP "$1")
  return 1
}

from_conda() {
  local client prefix=$CACHE/conda/$1
  [[ -n $conda ]] || return
  client=$(command -v micromamba || command -v mamba || command -v conda) || return
  echo "installing $1 from conda-forge" >&2
  rm -rf "$prefix"
  "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$conda" >&2 &&
    link "$1" "$prefix/bin/$1"
}

# Moves the calling subshell to a temporary folder, in which the command in apt needs no root.
open_debian() {
  command -v apt-get >/dev/null || exit
  echo "unpacking $1 from Debian" >&2
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" && mkdir -p lists/partial || exit
  apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update || exit
}

# The package is unpacked and not installed, so it starts no service.
from_debian() (
  [[ -n $debian ]] || exit
  open_debian "$1"
  for package in $debian; do
    "${apt[@]}" download "$package" 2>/dev/null && dpkg -x "$package"_*.deb . || continue
    is_tested "usr/bin/$1" && mv -f "usr/bin/$1" "$TOOLS/$1" && exit
  done
  exit 1
)

# PostgreSQL is a tree of files, and needs libraries that the machine may lack. Those of its compiler are left out.
postgres_from_debian() (
  [[ $1 == postgres ]] || exit
  open_debian "$1"
  needed=$("${apt[@]}" --simulate --no-install-recommends install postgresql) || exit
  server=$(apt-cache "${apt[@]:2}" depends postgresql | grep -om1 'postgresql-[0-9]\+') || exit
  client=postgresql-client-${server#*-}
  libraries=$(awk '$1 == "Inst" && $2 ~ /^lib/ && $2 !~ /llvm|z3|perl|^libc[-6]/ {print $2}' <<<"$needed")
  # shellcheck disable=SC2086
  "${apt[@]}" download "$server" "$client" $libraries || exit
  rm -rf "$UNPACKED" && mkdir -p "$UNPACKED/lib" libraries || exit
  for package in "$server" "$client"; do dpkg -x "$package"_*.deb "$UNPACKED" || exit; done
  for package in $libraries; do dpkg -x "${package%:*}"_*.deb libraries || exit; done
  find libraries -name '*.so*' -exec mv -t "$UNPACKED/lib" {} +
  link "$1" "$UNPACKED/usr/lib/postgresql/${server#*-}/bin/postgres"
)

# `go install` refuses a module with replace directives, so the build runs in a module of its own.
from_source() (
  [[ -n $module ]] || die "the tests need $1 ${tested%% *}; install that version (apt-get install $1), or micromamba"
  echo "building $1 $version, which takes minutes, but only once" >&2
  export CGO_ENABLED=0 GOWORK=off GOFLAGS='-mod=mod -trimpath -buildvcs=false'
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  go mod init tools 2>/dev/null
  ldflags='-s -w'
  if [[ $module == k8s.io/kubernetes ]]; then
    # Kubernetes names its libraries by paths inside its repository, which its module leaves out.
    awk '/=> \.\/staging/ {print $1}' "$(go list -m -f '{{.GoMod}}' "$module@$version")" | while read -r library; do
      go mod edit -replace "$library=$library@v0.${KUBERNETES#1.}"
    done
    ldflags+=" -X k8s.io/component-base/version.gitVersion=$version"
  fi
  go mod edit -require "$module@$version"
  go build -ldflags "$ldflags" -o "$work/$1" "$module$main"
  mv -f "$work/$1" "$TOOLS/$1"
)

mkdir -p "$TOOLS"
for name; do
  describe "$name"
  is_tested "$TOOLS/$name" && continue
  rm -f "$TOOLS/$name" # the cache may be on PATH, and a program must not become a link to itself
  from_machine "$name" || from_conda "$name" || from_debian "$name" || postgres_from_debian "$name" && continue
  from_source "$name" # apart, since set -e does not reach into a list
done
