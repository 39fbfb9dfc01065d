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

# The analyzer's own limit on a function's paths, 225000 steps, takes about ten times as long.
run_tidy() {
    local output
    output=$(clang-tidy --quiet --header-filter="^$PWD/[^/]*[^d]/|^$PWD/\./" \
        --extra-arg={-Xclang,-analyzer-config,-Xclang,"max-nodes=${TRACEKIT_LINT_STEPS:-8000}"} \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-Qunused-arguments "$@" 2>&1) && return 0
    grep -vE 'warnings? generated' <<<"$output"
    return 1
}

# Each distinct way in which the build compiles a file gets a process of its own, since clang-tidy 14
# no longer recognises va_start after its first translation unit.
tidy_one() {
    local entry="\"file\": \"$PWD/$1\"" commands command folder status=0
    mapfile -t commands < <(grep -F -B1 "$entry" build/compile_commands.json |
        sed -n '/^ *"command":/s/ -o [^ ]*//p' | sort -u)
    # Not in this build: another architecture's file, or one for another project or for a peer.
    if ((${#commands[@]} == 0)); then
        [[ $1 == *_aarch64.c || $1 == *_x86_64.c ]] ||
            run_tidy "$1" -- -D_GNU_SOURCE -DTRACY_ENABLE -I. -Iinclude -Iinclude/tracekit/compat -Itests/support
        return
    fi
    folder=$(mktemp -d)
    for command in "${commands[@]}"; do
        echo "[{\"directory\": \"$PWD/build\", $command $entry}]" >"$folder/compile_commands.json"
        run_tidy -p "$folder" "$1" || status=1
    done
    rm -r "$folder"
    return "$status"
}

tidy() {
    export -f run_tidy tidy_one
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
