#!/usr/bin/env bats
# The README and docs/, by the rules in docs/architecture.md.
# bats file_tags=no-sanitizer
load helpers

setup() {
    common_setup
    need python3
    PAGES=("$ROOT"/*.md "$ROOT"/docs/*.md)
}

check() {
    python3 -B "$ROOT/tests/docs/check.py" "$@"
}

run_pages() {
    python3 -B "$ROOT/tests/docs/run.py" "$@" 3>&-
}

# block LINE...: prints them as an sh block.
block() {
    printf '%s\n' '```sh' "$@" '```'
}

# Puts the launcher on the PATH, as `make install` would.
install_launcher() {
    install -D "$ROOT/.packaging/flamepipe" prefix/bin/flamepipe
    mkdir prefix/libexec
    ln -s "$BUILD" prefix/libexec/flamepipe
    PATH=$PWD/prefix/bin:$PATH
}

# Enters a folder with the files that the manual takes for granted.
enter_readers_folder() {
    mkdir -p reader/{baseline,profiles,hosts,build}
    cd reader || return
    cp -r "$ROOT/samples" .
    ln -s "$BUILD/bin" "$BUILD/lib" build
    cc -O2 -g -pthread samples/programs/waits.c -o .server
    cc -O2 -g -Dmain=orders_main -c "$ROOT/samples/programs/orders.c" -o ../orders.o
    cc -O2 -g -I "$ROOT" "$ROOT/tests/docs/prog.c" ../orders.o -o prog
    collect -q ./prog | fold -q | tee {before,after,baseline/prog,profiles/prog,hosts/one}.folded >prog.folded
}

@test "the manual's commands run as written" {
    install_launcher
    enter_readers_folder
    run run_pages "${PAGES[@]}"
    sed -n 's/^skipped /# skipped /p' <<<"$output" >&3
    ((status == 0))
    [[ $output == *"ran docs/first-profile.md:"* ]]
}

@test "every link and anchor resolves" {
    check links "${PAGES[@]}"
}

@test "every path and make target in the manual exists" {
    check paths "${PAGES[@]}"
}

@test "every flag in the manual exists" {
    check flags "${PAGES[@]}"
}

@test "every message in troubleshooting.md is in the source" {
    check messages "$ROOT/docs/troubleshooting.md"
}

@test "every released flag is still taken" {
    while read -r tool flags; do
        "$tool" --help-all | grep -oE '^  -[a-zA-Z-]+(, -[a-z-]+)*' | tr -s ', ' '\n' >listed
        for flag in $flags; do
            grep -qxe "$flag" listed || { echo "$tool has lost $flag" && false; }
        done
    done <"$ROOT/tests/docs/released-flags.txt"
}

# shellcheck disable=SC2016 # the backquotes are Markdown
@test "the checks find a page's faults" {
    printf '%s\n' '# Title' '[a](gone.md) [b](#gone) [c](#title) `samples/gone.c` `make gone` `--gone`' \
        '`collect -F 9 --lines ./prog --its-own | render --to gone`' '### no tool says this' >bad.md
    run -1 check links bad.md
    [[ $output == $'bad.md:2: there is no gone.md\nbad.md:2: there is no heading for #gone' ]]
    run -1 check paths bad.md
    [[ $output == *"no samples/gone.c"*"no target gone" ]]
    run -1 check flags bad.md
    [[ $output == *"no tool has --gone"*"collect has no --lines"*"render has no --to gone" && $output != *its-own* ]]
    run -1 check messages bad.md
    [[ $output == "bad.md:4: "* ]]
}

@test "a command that fails inside a pipeline is found, and one that is not the test's to run is skipped" {
    mkdir reader
    cd reader
    {
        block 'fold gone.rec | cat' true
        printf '\n    %s\n' 'fold gone.rec && true' 'fold: not a command'
        for command in 'sudo true' 'make install' 'collect -a -d 1' 'collect -p 1234'; do
            block "exit 1; $command"
        done
    } >bad.md
    run -1 run_pages bad.md
    [[ $(grep ^FAILED <<<"$output") == $'FAILED bad.md:1:\nFAILED bad.md:6:' ]]
    [[ $(grep -c ^skipped <<<"$output") == 4 ]]
}
