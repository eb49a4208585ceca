#!/usr/bin/env bats
# The README and docs/, by the rules in docs/testing.md.
# bats file_tags=no-sanitizer
load helpers

setup() {
    common_setup
    need python3
    PAGES=("$ROOT"/*.md "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md)
}

check() {
    python3 -B "$ROOT/tests/docs/check.py" "$@"
}

run_pages() {
    PROBE=$(probe_path) python3 -B "$ROOT/tests/docs/run.py" "$@" 3>&-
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

# pages_run PAGE...: no block fails. If one could not run on this machine, the test ends as skipped.
pages_run() {
    install_launcher
    enter_readers_folder
    run -0 run_pages "$@"
    [[ $output == *"ran docs/guides/first-profile.md:"* ]]
    local reason
    reason=$(sed -n 's/^skipped [^ ]* //p' <<<"$output" | sort -u)
    [[ -z $reason ]] || skip "${reason//$'\n'/; }"
}

@test "the commands of the README and the first guide run as written" {
    pages_run "$ROOT/README.md" "$ROOT/docs/guides/first-profile.md"
}

# bats test_tags=test-all
@test "the commands of the whole manual run as written" {
    pages_run "${PAGES[@]}"
}

@test "the README leads to every page, and every picture is shown" {
    for page in "$ROOT"/docs/*.md "$ROOT"/docs/*/*.md; do
        grep -qF "](${page#"$ROOT"/})" "$ROOT/README.md" || { echo "no link to $page" && false; }
    done
    for picture in "$ROOT"/docs/images/*; do
        grep -qF "images/${picture##*/})" "${PAGES[@]}" || { echo "no page shows $picture" && false; }
    done
}

@test "every page that the source names exists" {
    cd "$ROOT"
    named=$(grep -rhoIE --exclude-dir={data,node_modules} 'docs/[a-z/-]+\.md' collect fold render formats samples tests)
    for page in $named; do
        [[ -f $page ]] || { echo "there is no $page" && false; }
    done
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

@test "a command that fails inside a pipeline is found, and one that is not the test's is never run" {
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
    [[ $(grep -c '^never run' <<<"$output") == 4 ]]
}
