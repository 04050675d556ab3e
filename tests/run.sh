#!/usr/bin/env bash
# Installs what the tests need, from Debian, PyPI and npm, then runs every linter and every test.
#
#   tests/run.sh         all of it
#   tests/run.sh lint    the linters only
set -euo pipefail
cd "$(dirname "$0")/.."

lint_output=target/lint
packages=(
  binutils g++ gcc gfortran groff-base iproute2 libc6-dev pkgconf
  libmpich-dev libopenmpi-dev mpich openmpi-bin python3-mpi4py python3-venv
  hpcc lammps lammps-examples strace valgrind
  git libopenblas0-pthread nodejs perl python3-numpy
  clang libclang-rt-dev libjemalloc2 libomp-dev
  bsdutils libdevel-nytprof-perl
  eztrace
  otf2-tools python3-otf2
  otf-trace
  bindfs
  chromium fonts-liberation
  mypy pyflakes3 shellcheck
)

# Node.js from outside Debian brings an npm of its own, which conflicts with Debian's.
command -v npm >/dev/null || packages+=(npm)

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian; the tests need its equivalents of: ${packages[*]}" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

# Runs a command once for each source file whose name matches a pattern.
for_each() {
  local pattern=$1
  shift
  find .ci bench crates examples include python tests -type f -name "$pattern" -print0 |
    xargs -0 --no-run-if-empty -n 1 -P "${at_a_time:-$(nproc)}" "$@"
}

lint_rust() {
  cargo fmt --all --check
  cargo clippy --locked --workspace --all-targets -- -D warnings
  # The runtime as it is preloaded, with its exports on.
  PURLIN_GUEST=1 cargo clippy --locked -p purlin-runtime --target-dir "$lint_output" -- -D warnings
  # No Cargo target covers the demo's programs.
  local file
  for file in crates/purlin/demo/*.rs; do
    rustfmt --edition 2024 --check "$file"
    clippy-driver --edition 2024 --crate-type lib --emit metadata --out-dir "$lint_output" \
      -C panic=abort -D warnings -D clippy::undocumented_unsafe_blocks "$file"
  done
}

lint_web() {
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --no-audit --no-fund
  npm run --silent lint
}

lint_others() {
  local strict=(-fsyntax-only -Wall -Werror -fopenmp -Iinclude)
  for_each '*.sh' shellcheck
  shellcheck .ci/run
  for_each '*.py' pyflakes3
  mypy --strict --cache-dir "$lint_output/mypy" bench/*.py python/purlin.py \
    tests/programs/import/*.py tests/programs/export/read_otf2.py \
    tests/programs/user/*.py tests/programs/export/read_parquet.py \
    tests/programs/export/read_perfetto.py tests/programs/verdict/read_svg.py
  # MPICH's header has all of MPI 4.
  for_each '*.c' mpicc.mpich "${strict[@]}"
  for_each '*.cc' mpicxx.mpich "${strict[@]}"
  # Several programs have a module of one name.
  at_a_time=1 for_each '*.[fF]90' mpifort.openmpi "${strict[@]}" -ffree-line-length-none \
    -DUSE_MPI_F08 -J "$lint_output"
  for_each 'mpiP-API.h' gcc -std=c89 -pedantic "${strict[@]}"
  for_each 'vt_user.h' gcc -std=c89 -pedantic -DVTRACE "${strict[@]}"
}

# A test whose job needs the CPUs to itself gets a second try, if only such tests have failed.
test_rust() {
  local log=target/tests.log timed=target/tmp/timed-tests failed
  mkdir -p target/tmp && : >"$timed"
  cargo test --locked --workspace --no-fail-fast 2>&1 | tee "$log" && return
  mapfile -t failed < <(sed -n 's/^test \(.*\) \.\.\. FAILED$/\1/p' "$log")
  ((${#failed[@]})) && grep -q '^error: 1 target failed' "$log" || return 1
  printf '%s\n' "${failed[@]}" | grep -qvxFf "$timed" && return 1
  echo "Only tests that need an idle machine have failed. Running them again."
  cargo test --locked --workspace --test main -- --exact --test-threads 1 "${failed[@]}"
}

install_packages
lint_rust
lint_web
lint_others
if [[ ${1:-} != lint ]]; then
  sh tests/install-pypi.sh
  test_rust
  npm test
fi
