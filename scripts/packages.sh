# The Debian and Ubuntu packages that each job needs, and installing those that are missing.
# shellcheck shell=bash disable=SC2034

library_packages=(libzstd-dev liburcu-dev libxxhash-dev libdw-dev libunwind-dev zlib1g-dev
    libdeflate-dev libiberty-dev)
tool_packages=(gcc g++ libc6-dev binutils cmake ninja-build pkg-config)
build_packages=("${tool_packages[@]}" "${library_packages[@]}" libmicrohttpd-dev)
check_packages=("${build_packages[@]}" check libjansson-dev)
clang_packages=(clang libclang-rt-dev llvm lld)
gpu_header_packages=(libvulkan-dev glslang-tools libegl-dev libgl-dev libgles-dev)
gpu_packages=("${gpu_header_packages[@]}" mesa-vulkan-drivers vulkan-validationlayers libegl-mesa0
    libgl1-mesa-dri)
test_packages=("${check_packages[@]}" "${clang_packages[@]}" "${gpu_packages[@]}" dwz libc6-dbg
    chromium fonts-dejavu-core python3 groff-base locales zsh fish libjemalloc2 libtcmalloc-minimal4 protobuf-compiler)
lint_packages=("${check_packages[@]}" "${gpu_header_packages[@]}" git clang clang-format clang-tidy
    shellcheck)
bench_packages=("${check_packages[@]}" "${gpu_packages[@]}" chromium heaptrack llvm python3 xz-utils time
    crispy-doom freedoom)
consumer_packages=("${build_packages[@]}" git clang gcc-mingw-w64-x86-64-win32
    g++-mingw-w64-x86-64-win32)
export_consumer_packages=(python3 libdevel-nytprof-perl chromium golang-go hotspot)

die() {
    echo "dev: $*" >&2
    exit 2
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    else
        command -v sudo >/dev/null || die "there is no sudo; as root, run: $*"
        sudo "$@"
    fi
}

# need PACKAGE...
need() {
    [[ -z ${TRACEKIT_DEV_NO_INSTALL:-} ]] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "dev: this system has no apt, so it must have its own forms of: $*" >&2
        return 0
    fi
    local missing
    mapfile -t missing < <(comm -13 \
        <(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p' | sort -u) \
        <(printf '%s\n' "$@" | sort -u))
    ((${#missing[@]})) || return 0
    echo "dev: installing ${missing[*]}" >&2
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    # One source that is out of reach should not stop what the others can supply.
    as_root "${apt[@]}" update || true
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null ||
        die "could not install ${missing[*]}"
}

# Installs what package.json lists, for the viewer's linters and browser tests.
need_node_modules() {
    command -v npm >/dev/null || need nodejs npm
    [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
        npm ci --no-audit --no-fund --ignore-scripts --loglevel=error
}
