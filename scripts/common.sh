# Shared by the scripts beside it. It moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

command -v swift >/dev/null || { echo "Swift 6 is needed: see https://www.swift.org/install" >&2; exit 1; }

# need PACKAGE CHECK...: installs a Debian package unless CHECK succeeds, or says how to.
need() {
  local package=$1 sudo=()
  shift
  "$@" >/dev/null 2>&1 && return
  [[ $(id -u) == 0 ]] || sudo=(sudo)
  if command -v apt-get >/dev/null && command -v "${sudo[0]:-true}" >/dev/null; then
    echo "Installing $package" >&2
    { "${sudo[@]}" apt-get update -qq && "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "$package"; } >&2 && return
  fi
  echo "$package is missing. On Debian or Ubuntu, run: sudo apt-get install $package" >&2
  echo "Elsewhere, install its equivalent (SQLite's headers are sqlite-devel on Fedora)." >&2
  exit 1
}

has_sqlite() { [[ $(uname) == Darwin ]] || echo '#include <sqlite3.h>' | "$(command -v cc || command -v clang)" -E -x c -; }
need libsqlite3-dev has_sqlite

# build_release PRODUCT: an optimized build that needs no Swift runtime, in .build/release.
build_release() {
  local flags=()
  [[ $(uname) == Linux ]] && flags=(--static-swift-stdlib -Xlinker --gc-sections)
  swift build -c release "${flags[@]}" --product "$1" >&2
}

# stage ROOT: lays out the stripped binary, the man page and the completions under ROOT.
stage() {
  build_release listdb
  mkdir -p "$1"/{bin,share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
  install -s -m 755 .build/release/listdb "$1/bin/listdb"
  "$1/bin/listdb" manual | gzip -9n >"$1/share/man/man1/listdb.1.gz"
  "$1/bin/listdb" completions bash >"$1/share/bash-completion/completions/listdb"
  "$1/bin/listdb" completions zsh >"$1/share/zsh/site-functions/_listdb"
  "$1/bin/listdb" completions fish >"$1/share/fish/vendor_completions.d/listdb.fish"
}

# scratch: makes a temporary folder, in $scratch, that goes when the script ends.
scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
}
