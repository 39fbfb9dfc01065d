# Configuring, building and testing a build folder.
# shellcheck shell=bash disable=SC2154

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# They exercise the page's JavaScript, which is the same in every build.
browser_tests='^viewer_page$'

# configure FOLDER [CMAKE_OPTION...]
configure() {
    local options=(-DCMAKE_EXPORT_COMPILE_COMMANDS=ON --log-level=WARNING)
    [[ -f $1/CMakeCache.txt ]] || options+=(-G Ninja)
    [[ -z ${TRACEKIT_WERROR:-} ]] || options+=(-DTRACEKIT_WERROR=ON)
    cmake -S . -B "$1" "${options[@]}" "${@:2}" >/dev/null
}

# configure_clang FOLDER SANITIZERS [CMAKE_OPTION...]
configure_clang() {
    local flags="-fsanitize=$2 -fno-sanitize-recover=all"
    configure "$1" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DTRACEKIT_TESTS=ON \
        "-DCMAKE_C_FLAGS=$flags" "-DCMAKE_CXX_FLAGS=$flags" "${@:3}"
}

# build FOLDER [TARGET...]
build() {
    local options=(--parallel "$jobs")
    (($# == 1)) || options+=(--target "${@:2}")
    if [[ -t 1 ]]; then
        cmake --build "$1" "${options[@]}"
    else
        NINJA_STATUS='[ninja] ' cmake --build "$1" "${options[@]}" | sed '/^\[ninja\] /d'
    fi
}

# run_tests FOLDER [PATTERN]; those that match $left_out are not run.
run_tests() {
    local status=0
    ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error --timeout 900 \
        ${2:+-R "$2"} ${left_out:+-E "$left_out"} || status=$?
    grep -ah '^SKIP' "$1/Testing/Temporary/LastTest.log" | sort -u || true
    return "$status"
}

# test_sanitized FOLDER SANITIZERS [PATTERN]
# With gcc, whose runtimes are shared libraries that a preloaded libtracekit.so can follow.
test_sanitized() {
    local flags="-fsanitize=$2 -fno-sanitize-recover=all"
    need "${test_packages[@]}"
    configure "$1" -DTRACEKIT_TESTS=ON "-DCMAKE_C_FLAGS=$flags" "-DCMAKE_CXX_FLAGS=$flags"
    build "$1"
    # gcc 12's leak checker can crash on a thread that has used a loaded library's TLS, as libdw's.
    ASAN_OPTIONS=intercept_tls_get_addr=0 left_out=$browser_tests run_tests "$1" "${@:3}"
}
