#!/usr/bin/env bash
# kafka.sh VERSION: makes sure that the jars of that Apache Kafka are in the user's cache, and prints their folder.
set -euo pipefail

version=$1
jars=${XDG_CACHE_HOME:-$HOME/.cache}/weir/kafka/$version

for program in javac mvn; do
  if ! command -v $program >/dev/null; then
    echo "kafka.sh: $program is missing; install Maven and a JDK 17 or later (apt-get install maven default-jdk-headless)" >&2
    exit 1
  fi
done

if [[ ! -d $jars ]]; then
  echo "fetching Apache Kafka $version" >&2
  # The jar that holds LocalTieredStorage changed its name in 4.4.
  case $version in
    3.* | 4.[0-3].*) fixtures=test ;;
    *) fixtures=test-fixtures ;;
  esac
  rm -rf "$jars.part"
  mvn --batch-mode --quiet --file "$(dirname "$0")/kafka/pom.xml" \
    "-Dkafka.version=$version" "-Dkafka.fixtures=$fixtures" "-DoutputDirectory=$jars.part" \
    -DexcludeArtifactIds=slf4j-reload4j \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
  mv "$jars.part" "$jars"
fi
echo "$jars"
