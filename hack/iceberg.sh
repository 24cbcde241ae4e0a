#!/usr/bin/env bash
# iceberg.sh VERSION: makes sure that the jars of that Apache Iceberg are in the user's cache, and prints their folder.
set -euo pipefail

version=$1
jars=${XDG_CACHE_HOME:-$HOME/.cache}/weir/iceberg/$version

for program in javac mvn; do
  if ! command -v $program >/dev/null; then
    echo "iceberg.sh: $program is missing; install Maven and a JDK 17 or later (apt-get install maven default-jdk-headless)" >&2
    exit 1
  fi
done

if [[ ! -d $jars ]]; then
  echo "fetching Apache Iceberg $version" >&2
  rm -rf "$jars.part"
  mvn --batch-mode --quiet --file "$(dirname "$0")/iceberg/pom.xml" \
    "-Diceberg.version=$version" "-DoutputDirectory=$jars.part" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
  mv "$jars.part" "$jars"
fi
echo "$jars"
