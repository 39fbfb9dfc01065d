# Cross-building for AArch64, and running the tests under qemu-user.
# shellcheck shell=bash disable=SC2154

sysroot=$PWD/build-aarch64/sysroot

# Unpacks the arm64 libraries into a folder, with an apt state of its own, so the system's is as it was.
make_sysroot() {
    local wanted=("${library_packages[@]}" check libjansson-dev libmicrohttpd-dev libstdc++6)
    [[ $(cat "$sysroot/packages" 2>/dev/null) != "${wanted[*]}" ]] || return 0
    local state=$PWD/build-aarch64/apt package link
    mkdir -p "$sysroot" "$state"/{lists,archives}/partial
    : >"$state/status"
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "APT::Sandbox::User=$(id -un)")
    if ! "${apt[@]}" update ||
        ! "${apt[@]}" install -y --download-only --no-install-recommends "${wanted[@]}" >/dev/null; then
        die "could not fetch arm64 packages; Ubuntu needs its ports archive among apt's sources"
    fi
    for package in "$state"/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    [[ -e $sysroot/lib ]] || ln -s usr/lib "$sysroot/lib"
    find "$sysroot" -lname '/*' | while read -r link; do
        ln -sfnr "$sysroot$(readlink "$link")" "$link"
    done
    echo "${wanted[*]}" >"$sysroot/packages"
}

# Tests start programs of their own, so the kernel must hand each to qemu. Where it is not set up to,
# that is arranged in a user namespace, for this command alone.
emulating() {
    export QEMU_LD_PREFIX=$sysroot
    if "$sysroot/lib/ld-linux-aarch64.so.1" --version >/dev/null 2>&1; then
        "$@"
        return
    fi
    local elf='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
    local mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
    # shellcheck disable=SC2016
    unshare --user --map-root-user --mount sh -c '
        mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
            printf %s "$0" >/proc/sys/fs/binfmt_misc/register && exec "$@"
        echo "dev: cannot run AArch64 programs here; install qemu-user-binfmt, or use Linux 6.7 or later" >&2
        exit 2' ":aarch64:M::$elf:$mask:$(command -v qemu-aarch64-static):F" "$@"
}

test_aarch64() {
    need "${tool_packages[@]}" gcc-aarch64-linux-gnu g++-aarch64-linux-gnu libc6-dev-arm64-cross \
        qemu-user-static
    make_sysroot
    export PKG_CONFIG_SYSROOT_DIR=$sysroot
    export PKG_CONFIG_LIBDIR=$sysroot/usr/lib/aarch64-linux-gnu/pkgconfig:$sysroot/usr/share/pkgconfig
    # Signed return addresses are what distributions build with, and what an unwinder must strip.
    configure build-aarch64 -DTRACEKIT_TESTS=ON -DCMAKE_SYSTEM_NAME=Linux \
        -DCMAKE_SYSTEM_PROCESSOR=aarch64 "-DCMAKE_SYSROOT=$sysroot" \
        -DCMAKE_FIND_ROOT_PATH_MODE_{LIBRARY,INCLUDE,PACKAGE}=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
        -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
        -DCMAKE_{C,CXX}_FLAGS=-mbranch-protection=standard
    build build-aarch64
    # qemu's own cipher for pointer authentication is far quicker than the architecture's.
    export QEMU_CPU=max,pauth-impdef=on
    # shellcheck disable=SC2016
    emulating bash -c 'source scripts/build.sh && left_out=$browser_tests run_tests build-aarch64 "$@"' bash "$@"
}
