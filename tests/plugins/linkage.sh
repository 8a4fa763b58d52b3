#!/bin/bash
# Usage: linkage.sh FOLDER. Checks what the library and the plugins in it export and link to.
set -euo pipefail
library=$1/libtpcgpu.so

fail() {
    echo "$*" >&2
    exit 1
}

exports() {
    readelf --dyn-syms --wide "$1" | awk '$5 ~ /GLOBAL|WEAK|UNIQUE/ && $7 ~ /^[0-9]+$/ { print $8 }'
}

exports "$library" | grep '^tpcgpu_context_create@@' || fail "$library lacks the API"
if exports "$library" | grep -v '^tpcgpu_[a-z0-9_]*@@TPCGPU_[0-9.]*$'; then
    fail "$library exports these without the prefix or a version"
fi
if readelf --dynamic "$library" | grep NEEDED | grep -E 'cuda|hip|hsa|stdc\+\+'; then
    fail "$library needs these runtimes"
fi

for plugin in "$1"/libtpcgpu_*.so; do
    [ "$(exports "$plugin")" = tpcgpu_backend_entry@@TPCGPU_BACKEND ] ||
        fail "$plugin exports" "$(exports "$plugin")"
    if readelf --dynamic "$plugin" | grep 'NEEDED.*libtpcgpu'; then
        fail "$plugin links to the library"
    fi
done

for file in "$library" "$1"/libtpcgpu_*.so; do
    if readelf --dynamic "$file" | grep -E 'R(UN)?PATH.*(\[:|::|:\])'; then
        fail "$file looks for libraries in the current directory"
    fi
done
