#!/usr/bin/env bash
# stores.sh: makes sure that Azurite, fake-gcs-server and Apache's HDFS are in the user's cache, where internal/testenv
# looks for them.
set -euo pipefail

AZURITE=3.35.0 # the last that runs on Node.js 20
HADOOP=3.5.0

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/weir
azurite=$cache/azurite/$AZURITE jars=$cache/hadoop/$HADOOP

for program in javac mvn npm; do
  if ! command -v $program >/dev/null; then
    echo "stores.sh: $program is missing; install Maven, a JDK 17 or later, and Node.js" \
      "(apt-get install maven default-jdk-headless npm)" >&2
    exit 1
  fi
done

"$here/tools.sh" fake-gcs-server

if [[ ! -d $azurite ]]; then
  echo "fetching Azurite $AZURITE" >&2
  rm -rf "$azurite.part"
  npm install --prefix "$azurite.part" --no-audit --no-fund --ignore-scripts --loglevel error "azurite@$AZURITE" >&2
  mv "$azurite.part" "$azurite"
fi
# Azurite sweeps up deleted blobs every ten minutes, and after a soak's many it answers nothing for longer than
# any test waits. It has no flag for that, so the interval becomes a day.
constants=$azurite/node_modules/azurite/dist/src/blob/utils/constants.js
daily='exports.DEFAULT_GC_INTERVAL_MS = 24 * 60 * 60 * 1000;'
grep -qF "$daily" "$constants" || printf '\n%s\n' "$daily" >>"$constants"
ln -sfn "$azurite/node_modules/.bin/azurite-blob" "$cache/tools/azurite-blob"

if [[ ! -d $jars ]]; then
  echo "fetching Apache Hadoop $HADOOP" >&2
  rm -rf "$jars.part"
  mvn --batch-mode --quiet --file "$here/hdfs/pom.xml" "-Dhadoop.version=$HADOOP" "-DoutputDirectory=$jars.part" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
  mv "$jars.part" "$jars"
fi
mkdir -p "$jars"/webapps/{hdfs,datanode,static} # the servers insist on folders for their web pages
javac -proc:none -cp "$jars/*" -d "$jars" "$here/hdfs/Cluster.java"
printf '#!/usr/bin/env bash\nexec java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp %q Cluster "$@"\n' \
  "$jars:$jars/*" >"$cache/tools/hdfs-cluster"
chmod +x "$cache/tools/hdfs-cluster"
