#!/usr/bin/env bash
# Install the real programs that the tests use, on Debian or Ubuntu, x86-64 or Arm.
# Needs root or sudo, and micromamba. Starts no daemon. Quick when there is nothing to do.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools

packages=(nginx-light wget openssl procps postgresql postgresql-doc pgbouncer prometheus tinyproxy microsocks etcd-server)
# Fyke prefers the shell, as most tests therefore do. Some use the whole browser.
packages+=(chromium chromium-headless-shell)
command -v cc >/dev/null || packages+=(gcc libc6-dev)
command -v node >/dev/null || packages+=(nodejs)
command -v npm >/dev/null || packages+=(npm)

# conda-forge has these for x86-64 only, so other machines run them under qemu.
# Debian's Prometheus gives promtool, but its server is built without Consul discovery.
conda_packages=(consul grpcurl kubernetes-client kubernetes-server kustomize prometheus)
programs=(consul grpcurl kubectl kube-apiserver kustomize prometheus)
emulator=
if [ "$(uname -m)" != x86_64 ]; then
  packages+=(qemu-user-static libc6-amd64-cross)
  emulator="qemu-x86_64-static -L /usr/x86_64-linux-gnu "
fi

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_debian_packages() {
  local package absent=() policy=/usr/sbin/policy-rc.d
  for package in "${packages[@]}"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      absent+=("$package")
  done
  [ ${#absent[@]} = 0 ] && return
  if [ ! -e $policy ]; then
    # Debian starts a package's daemon unless this script says no.
    printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin $policy
    trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
  fi
  as_root apt-get -qq update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
    install --no-install-recommends "${absent[@]}" >/dev/null
}

# install_from_conda FOLDER PROGRAM NAME PACKAGE...: offer the packages' PROGRAM under NAME.
install_from_conda() {
  local prefix=$tools/$1 program=$2 name=$3
  shift 3
  if [ ! -x "$prefix/bin/$program" ]; then
    if ! command -v micromamba >/dev/null; then
      echo "install_tools.sh: $program comes from conda-forge; install micromamba first" >&2
      exit 1
    fi
    micromamba create -q -y -p "$prefix" --platform linux-64 --override-channels -c conda-forge "$@"
  fi
  mkdir -p "$tools/bin"
  printf '#!/bin/sh\nexec %s"%s" "$@"\n' "$emulator" "$prefix/bin/$program" |
    install -m 755 /dev/stdin "$tools/bin/$name"
}

install_conda_programs() {
  local program
  for program in "${programs[@]}"; do
    install_from_conda conda "$program" "$program" "${conda_packages[@]}"
  done
  # The oldest that Fyke supports: RHEL 9 has it.
  install_from_conda old-sqlite sqlite3 sqlite3-3.34 sqlite=3.34
}

install_debian_packages
install_conda_programs
