# shellcheck shell=bash
# Sourced by the scripts in bin/. Sets ROOT, and offers the functions below.

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
MIN_JDK=21

die() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 2
}

# Prints the major version of the JDK at $1, or 0 if there is none.
jdk_version() {
  local version=
  if [[ -x $1/bin/javac && -r $1/release ]]; then
    version=$(sed -n 's/^JAVA_VERSION="\([0-9]*\).*/\1/p' "$1/release")
  fi
  echo "${version:-0}"
}

# Prints the home of the java on the PATH, if there is one.
jdk_on_path() {
  { java -XshowSettings:properties -version 2>&1 || true; } | sed -n 's/^ *java\.home = //p'
}

# Exports the JAVA_HOME of a JDK that can run a Pulsar 5 broker: the one that is set, the one on the PATH,
# or the first in the usual places.
use_jdk() {
  local home
  for home in "${JAVA_HOME:-}" "$(jdk_on_path)" /usr/lib/jvm/* /usr/java/* /opt/java/* \
    /Library/Java/JavaVirtualMachines/*/Contents/Home "${HOME:-}"/Library/Java/JavaVirtualMachines/*/Contents/Home \
    /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home \
    "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/*; do
    if [[ -n $home ]] && (($(jdk_version "$home") >= MIN_JDK)); then
      export JAVA_HOME=$home
      find_jdk_17
      return
    fi
  done
  die "Pulsar 5 needs JDK $MIN_JDK or later, and none was found. Install one (for example the package" \
    "openjdk-$MIN_JDK-jdk-headless, or Temurin), or set JAVA_HOME to one."
}

# Exports JAVA17_HOME, if there is such a JDK in the usual place. Pulsar 4.2 is tested on it, or else on JAVA_HOME.
find_jdk_17() {
  local home
  for home in "${JAVA17_HOME:-}" /usr/lib/jvm/*; do
    if [[ -n $home ]] && (($(jdk_version "$home") == 17)); then
      export JAVA17_HOME=$home
      return
    fi
  done
  unset JAVA17_HOME
}

# Runs Maven on the whole project, wherever the caller is.
maven() {
  use_jdk
  command -v mvn >/dev/null || die "Maven was not found. Install Maven 3.8 or later (the package is named maven)."
  # Maven's own libraries would otherwise print escape codes and warnings, even when it is told to be quiet.
  local jvm_options="${MAVEN_OPTS:-} -Djansi.noreset=true"
  if (($(jdk_version "$JAVA_HOME") >= 23)); then jvm_options+=' --sun-misc-unsafe-memory-access=allow'; fi
  (cd "$ROOT" && MAVEN_OPTS=$jvm_options mvn --batch-mode --no-transfer-progress "$@")
}

# Builds the NAR and the benchmarks module, unless SKIP_BUILD is set, and sets TOOL to the java command that runs
# that module's classes. $1 names the run: its logs go to .run/$1, which is emptied first.
prepare_tool() {
  use_jdk
  if [[ -z ${SKIP_BUILD:-} ]]; then
    echo "Building (the first time, Maven downloads Pulsar)..." >&2
    maven --quiet -Dquick -Dmaven.test.skip --projects broker-extension,benchmarks --also-make package >&2
  fi
  local target=$ROOT/benchmarks/target
  [[ -f $target/class-path.txt ]] || die "Nothing is built yet. Unset SKIP_BUILD, or run bin/build."
  RUN_DIR=$ROOT/.run/$1
  rm -rf "$RUN_DIR"
  mkdir -p "$RUN_DIR"
  CLASSPATH=$target/classes:$(<"$target/class-path.txt")
  export CLASSPATH
  TOOL=("$JAVA_HOME/bin/java" --enable-native-access=ALL-UNNAMED -Dio.netty.tryReflectionSetAccessible=true
    --add-opens=java.base/{java.nio,java.util.zip,jdk.internal.misc,sun.net}=ALL-UNNAMED
    "-Drun.dir=$RUN_DIR" "-Dtestkit.log=$RUN_DIR/client.log")
  if (($(jdk_version "$JAVA_HOME") >= 23)); then TOOL+=(--sun-misc-unsafe-memory-access=allow); fi
}

compile_tests() {
  maven --quiet -Dquick --projects integration-tests --also-make test-compile >&2
}

# Prints the class path of the simulation and the fuzzer: our classes, and a stock broker's libraries.
test_class_path() {
  printf '%s:' "$ROOT"/integration-tests/target/test-classes "$ROOT"/*/target/classes
  cat "$ROOT/testkit/stock-broker/target/classes/io/entrybuckets/testkit/broker-class-path.txt"
}

# Writes the class path of the Maven project in the directory $1 to the file $2. Further arguments go to Maven.
write_class_path() {
  maven --quiet --file "$1/pom.xml" "-Dmdep.outputFile=$2" "${@:3}" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath
}

# Prints the version of the last build.
built_version() {
  local properties=$ROOT/proto/target/maven-archiver/pom.properties
  [[ -f $properties ]] || die "Nothing is built yet. Run bin/build."
  sed -n 's/^version=//p' "$properties"
}
