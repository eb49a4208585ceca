#!/usr/bin/env bats
# What the real gdb, eu-stack and jstack print about a program whose stacks are known.
# bats file_tags=test-all
load helpers

WAITING='price;Rule<void (int)>::operator<;Rule<void (int)>::operator();(anonymous namespace)::work;'

setup() {
    common_setup
}

teardown() {
    [[ -z ${TARGET:-} ]] || kill -KILL "$TARGET"
    [[ -z ${TARGET:-} ]] || wait "$TARGET" || true
}

# start COUNT COMMAND...: runs it until it has said "ready" COUNT times.
start() {
    "${@:2}" >said 3>&- &
    TARGET=$!
    for _ in {1..600}; do
        [[ $(grep -c ready said) != "$1" ]] || return 0
        sleep 0.1
    done
    return 1
}

start_names() {
    need c++
    need_attach
    c++ -O0 -g -pthread "$DATA/text/names.cpp" -o names
    start 2 ./names
}

@test "gdb: repeated dumps, with locals and wrapped arguments" {
    need gdb
    start_names
    gdb -nx -batch -iex 'set debuginfod enabled off' -p "$TARGET" -ex 'thread apply all bt' -ex 'thread apply all bt full' \
        -ex 'set width 50' -ex 'thread apply all bt' >dump 2>&1 || true
    fold dump | sed 's/<void(int)>/<void (int)>/g' >out # gdb's versions differ in that space
    [[ $(total out) == 6 && $(grep -cF "$WAITING" out) == 2 ]]
    grep -F "main;$WAITING" out | grep ' 3$'
    fold --lines dump | grep -E 'price \([^;]*names.cpp:[0-9]+\);'
}

@test "eu-stack: mangled or not" {
    need eu-stack
    start_names
    eu-stack -p "$TARGET" >dump
    eu-stack -r -a -m -p "$TARGET" >>dump
    fold dump >out 2>errors
    [[ ! -s errors && $(total out) == 4 && $(grep -cF "$WAITING" out) == 2 ]]
}

@test "jstack: a deadlock's threads count once, and --state narrows" {
    need java jstack
    start 1 java "$DATA/text/Waits.java"
    jstack -l "$TARGET" >dump
    fold dump >out 2>errors
    [[ ! -s errors ]]
    grep 'Waits.main;java.lang.Thread.sleep' out
    fold --state BLOCKED dump >blocked
    [[ $(total blocked) == 2 && $(grep -c '^java.lang.Thread.run;.*;Waits.cross 1$' blocked) == 2 ]]
}
