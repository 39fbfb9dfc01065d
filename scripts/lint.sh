# The formatter and the linters.
# shellcheck shell=bash disable=SC2154

# chosen PATTERN [FILE...]: those of the files, or else of the whole tree, whose path matches.
chosen() {
    if (($# > 1)); then
        realpath -e --relative-to=. "${@:2}"
    else
        git ls-files --cached --others --exclude-standard | xargs -d '\n' ls -d 2>/dev/null
    fi | grep -E "$1" || true
}

c_files='\.(c|cpp|h|hpp)$'

format() {
    chosen "$c_files" "$@" | xargs -r -d '\n' clang-format -i
}

# A file that is not in this build, such as another architecture's, has no flags to check it with.
tidy_one() {
    local flags=(-p build "$1") output
    if ! grep -qF "\"file\": \"$PWD/$1\"" build/compile_commands.json; then
        flags=("$1" -- -D_GNU_SOURCE -DTRACY_ENABLE -I. -Iinclude -Iinclude/tracekit/compat -Itests/support)
        [[ $1 != *_aarch64.c && $1 != *_x86_64.c ]] || return 0
    fi
    output=$(clang-tidy --quiet --header-filter="^$PWD/[^/]*[^d]/|^$PWD/\./" \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-Qunused-arguments "${flags[@]}" 2>&1) &&
        return 0
    grep -v 'warnings generated' <<<"$output"
    return 1
}

tidy() {
    export -f tidy_one
    # shellcheck disable=SC2016
    chosen '\.(c|cpp)$' "$@" | xargs -r -d '\n' -n 1 -P "$jobs" bash -c 'tidy_one "$0"'
}

lint_scripts() {
    chosen . "$@" | xargs -r -d '\n' grep -lIE '^(#!.*[/ ](ba)?sh$|# shellcheck shell=)' |
        grep -vE "$c_files" | xargs -r -d '\n' shellcheck -x || ((PIPESTATUS[3] == 0))
}

lint_viewer() {
    [[ -f package.json && -n $(chosen '\.(js|mjs|ts|json)$' "$@") ]] || return 0
    need_node_modules && npm run --silent lint
}

lint() {
    local failed=()
    (($# == 0)) || ls -d "$@" >/dev/null || exit 2
    chosen "$c_files" "$@" | xargs -r -d '\n' clang-format --dry-run -Werror || failed+=(clang-format)
    lint_scripts "$@" || failed+=(shellcheck)
    lint_viewer "$@" || failed+=("ESLint or tsc")
    tidy "$@" || failed+=(clang-tidy)
    ((${#failed[@]} == 0)) || { echo "dev: lint failed: ${failed[*]}" >&2 && return 1; }
    echo "lint: clean"
}
