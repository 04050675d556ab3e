#!/usr/bin/env bash
# Installs the last commit from a git URL and from `cargo package` output, deletes all sources and
# build products, and checks that each binary still measures the demo. Takes several minutes.
#
#   tests/packaging.sh [OPTION OF CARGO INSTALL]...      such as --debug, which is faster
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
git clone --quiet "$repository" checkout
export CARGO_TARGET_DIR=$work/target

# An empty cache, with the user's mirrors.
mkdir cargo-home
settings=${CARGO_HOME:-$HOME/.cargo}/config.toml
[[ ! -f $settings ]] || cp "$settings" cargo-home
export CARGO_HOME=$work/cargo-home
cargo install --locked --git "file://$work/checkout" --root from-git "$@" purlin

# A folder of packages stands in for a registry: the dependencies', and ours with their checksums.
(
  cd checkout
  cargo package --locked --workspace --no-verify
  cargo vendor --locked --quiet --respect-source-config ../registry >/dev/null
)
for crate in target/package/*.crate; do
  tar -xzf "$crate" -C registry
  printf '{"files":{},"package":"%s"}' "$(sha256sum <"$crate" | cut -d ' ' -f 1)" \
    >"registry/$(basename "$crate" .crate)/.cargo-checksum.json"
done
rm -rf checkout cargo-home/*
cat >cargo-home/config.toml <<END
[source.crates-io]
replace-with = "packages"
[source.packages]
directory = "$work/registry"
END
cargo install --locked --offline --root from-package "$@" purlin
rm -rf registry cargo-home target

for root in from-git from-package; do
  [[ $(ls "$root/bin") == purlin ]]
  purlin=(env PATH=/nowhere "PURLIN_CACHE=$work/$root/cache" "$root/bin/purlin")
  "${purlin[@]}" demo -o "$root.purlin"
  "${purlin[@]}" table "$root.purlin" mpi-sites | grep -c 'MPI_Send,.*exchange_halo' | grep -qx 2
  echo "$root: works"
done
