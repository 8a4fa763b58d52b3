# Sourced by the other scripts, and by CI.
# shellcheck shell=bash

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt-get. Make sure that it has its equivalents of: $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    echo "Installing ${missing[*]}"
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# What the library, the CPU plugin, the command and the tests need. GPU toolkits are optional.
install_build_packages() {
    install_packages build-essential cmake pkgconf libjansson-dev libxxhash-dev \
        check libffi-dev libssl-dev zlib1g-dev xz-utils
}
