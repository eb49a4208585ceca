#!/usr/bin/env bats
# The fuzzers' targets, on what they have found and on their seeds.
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

@test "what the fuzzers have found stays mended" {
    [[ -d $DATA/fuzz ]] || skip "nothing has been found"
    for folder in "$DATA"/fuzz/*/; do
        replay "$(basename "$folder")" "$folder"
    done
}

@test "every reader survives every file of the tests" {
    local rows
    rows=$(cc -E -P -x c -D'ROW(name)=name' "$ROOT/formats/format_rows.def")
    for target in format_any $rows elf recording render side_files; do
        replay "$target" "$DATA"
    done
}
