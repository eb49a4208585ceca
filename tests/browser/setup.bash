# Shared by `run` and `lint`: enters tests/, and installs the locked packages there if they are missing or stale.
cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

has_node() {
    command -v npm >/dev/null && node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'
}

install_packages() {
    cmp -s package-lock.json node_modules/.installed-lock && return
    echo "Installing the packages of tests/package.json into tests/node_modules." >&2
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    cp package-lock.json node_modules/.installed-lock
}
