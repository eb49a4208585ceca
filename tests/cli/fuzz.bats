#!/usr/bin/env bats
# The fuzzers' targets, on what they have found and on their seeds.
# bats file_tags=check
load helpers

setup() {
    common_setup
}

# replay TARGET FOLDER
replay() {
    local program=$1
    [[ $program != format_* ]] || program=format
    (cd "$ROOT" && find "$2" -type f -size -256k -print0 | FUZZ_TARGET=$1 xargs -0 "$BUILD/replay/$program") 2>log || {
        echo "$1 failed:"
        tail -n 40 log
        return 1
    }
    [[ -s log ]]
}

@test "every reader survives every file of the tests, and so all that the fuzzers have found" {
    local rows others
    others=$(basename -s _fuzzer.c "$ROOT"/tests/fuzz/*_fuzzer.c | grep -vx format)
    rows=$(cc -E -P -x c -D'ROW(name)=name' "$ROOT/formats/format_rows.def")
    for target in format_any $rows $others; do
        replay "$target" "$DATA"
    done
}
