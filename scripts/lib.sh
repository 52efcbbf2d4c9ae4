# shellcheck shell=bash
# What the scripts share. Sourcing it sets $root, and puts a Rust that scripts/setup fetched on the PATH.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
parts=$root/target/lab

say() { echo "${0##*/}: $*" >&2; }

use_own_rust() {
  export RUSTUP_HOME=$root/target/rust/rustup CARGO_HOME=$root/target/rust/cargo
  PATH=$CARGO_HOME/bin:$PATH
}
if [ -x "$root/target/rust/cargo/bin/cargo" ]; then use_own_rust; fi

as_root() {
  if [ "$(id -u)" = 0 ]; then
    "$@" >&2
  else
    say "using sudo to run: $*"
    sudo "$@" >&2
  fi
}

have_package_lists() { apt-cache show opensm >/dev/null 2>&1 || as_root apt-get update -qq; }

# Only for libraries and tools: a server's package would start it.
install_packages() {
  local package missing=()
  command -v apt-get >/dev/null || { say "this needs Debian or Ubuntu; see docs/testing.md for the parts"; exit 1; }
  for package; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "installing ${missing[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# unpack PROGRAM PACKAGE...: makes target/lab/bin/PROGRAM from packages that are never installed.
unpack() {
  local program=$1 debs deb file
  shift
  [ ! -x "$parts/bin/$program" ] || return 0
  say "unpacking $* under target/lab, without installing"
  debs=$(mktemp -d)
  chmod 777 "$debs" # apt downloads as a user of its own
  (cd "$debs" && { apt-get download -qq "$@" 2>/dev/null || { as_root apt-get update -qq && apt-get download -qq "$@"; }; }) >&2
  mkdir -p "$parts/bin"
  for deb in "$debs"/*.deb; do dpkg -x "$deb" "$parts/root"; done
  rm -rf "$debs"
  file=$(cd "$parts/root" && find usr/bin usr/sbin -name "$program" 2>/dev/null | head -n 1) || true
  [ -n "$file" ] || { say "$* has no $program"; exit 1; }
  cat >"$parts/bin/$program" <<SCRIPT
#!/bin/sh
tree=\${0%/*}/../root
LD_LIBRARY_PATH=\$tree/usr/lib/$(cc -dumpmachine) exec "\$tree/$file" "\$@"
SCRIPT
  chmod +x "$parts/bin/$program"
}

# from_conda_forge DIRECTORY PACKAGE...
from_conda_forge() {
  command -v micromamba >/dev/null || { say "micromamba is missing; install it from conda-forge"; exit 1; }
  say "fetching ${*:2} from conda-forge into ${1#"$root"/}"
  micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}" >&2
}
