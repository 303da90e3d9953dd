# shellcheck shell=bash
# Installs missing test dependencies. Sourced by the other scripts.

tools_directory=${IRLENS_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/irlens-tools}

exit_with_error() {
  echo "${0##*/}: $*" >&2
  exit 2
}

# ensure_debian_packages EXECUTABLE:PACKAGE...  installs the package of each executable that is not on PATH.
ensure_debian_packages() {
  local pair missing_packages=() sudo=()
  for pair; do
    command -v "${pair%:*}" >/dev/null || missing_packages+=("${pair#*:}")
  done
  ((${#missing_packages[@]})) || return 0
  command -v apt-get >/dev/null || exit_with_error "apt-get was not found; install manually: ${missing_packages[*]}"
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -q || echo "Some package lists could not be fetched." >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qy "${missing_packages[@]}" ||
    exit_with_error "cannot install ${missing_packages[*]}. On Ubuntu, LLVM's packages come from https://apt.llvm.org."
}

# ensure_conda_environment NAME PACKAGE...  installs the conda-forge packages into $tools_directory/NAME.
ensure_conda_environment() {
  local prefix=$tools_directory/$1 conda
  shift
  [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    exit_with_error "please install micromamba (https://mamba.readthedocs.io), which is required to install: $*"
  rm -rf "$prefix"
  "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

require_rust() {
  command -v cargo >/dev/null || exit_with_error "please install Rust 1.100 or later (https://rustup.rs)"
}

ensure_llvm() {
  ensure_debian_packages opt-22:llvm-22 clang++-22:clang-22
}

ensure_npm_packages() {
  if ! node -e 'process.exit(Number(parseInt(process.versions.node) < 26))' 2>/dev/null; then
    ensure_conda_environment node nodejs=26
    PATH=$tools_directory/node/bin:$PATH
  fi
  if [[ ! editors/vscode/node_modules/.package-lock.json -nt editors/vscode/package-lock.json ]]; then
    npm ci --prefix editors/vscode --no-audit --no-fund
  fi
}
