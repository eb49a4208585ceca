#!/usr/bin/env bats
# The preloaded library works in a program, or steps aside and says why. The truth is what the program does alone.
# bats file_tags=no-sanitizer
load helpers
load preload

MODES=(--heap --leaks --engine=timer)

setup() {
    preload_setup
    enter_user_dir
}

teardown() { common_teardown; }

# steps_aside REASON COMMAND...: it is refused before it starts, and as a script's child it prints what it does alone.
steps_aside() {
    local mode user expected
    expected=$("${@:2}")
    [[ $expected ]]
    for user in env as_user; do
        for mode in "${MODES[@]}"; do
            run -125 --separate-stderr "$user" collect "$mode" -o "$user.rec" "${@:2}"
            # shellcheck disable=SC2154 # set by run
            [[ $stderr == *"$1"* && -z $output ]]
            run -0 --separate-stderr "$user" timeout -s KILL 60 collect "$mode" -o "$user.rec" sh -c '"$@" && true' - "${@:2}"
            [[ $output == "$expected" ]]
        done
        run -125 "$user" collect --leaks --fail-on-leak -o "$user.rec" sh -c '"$@" && true' - "${@:2}"
        [[ $output == *"--allow-unchecked ${2#./}"* ]]
    done
}

# sanitized COMPILER FLAG NAME
sanitized() {
    need "$1"
    export TSAN_OPTIONS=atexit_sleep_ms=0
    { build_sample cramped "$1" "-fsanitize=$2" && ./cramped idle 0; } || skip "the sanitizers do not work here"
    steps_aside "built with $3" ./cramped idle 0
}

@test "a fiber, a thread and a handler with 1 KiB to spare are sampled" {
    build_sample cramped cc -Wl,-z,now
    for user in env as_user; do
        for place in fiber thread handler; do
            [[ $("$user" collect -q --engine timer -o "$user.rec" ./cramped "$place" 1024) == "done" ]]
            fold -q "$user.rec" >out
            between "$(weight out ';work')" 2e7 2e8
        done
    done
}

@test "with 2 KiB to spare, their blocks are counted, and a thread stops for the leak check" {
    build_sample cramped cc -Wl,-z,now
    for user in env as_user; do
        for place in fiber thread; do
            for mode in "--heap --heap-rate 1" "--leaks --fail-on-leak"; do
                # shellcheck disable=SC2086 # two options
                [[ $("$user" collect -q $mode -o "$user.rec" ./cramped "$place" 2048) == "done" ]]
                events "$user.rec" inuse_space
                weighs inuse_space ';work ' 100000
            done
        done
    done
}

@test "the timer cuts no call short that follows a long computation" {
    build_sample patient
    as_user collect -q --engine timer -F 4000 -o rec ./patient
}

@test "AddressSanitizer: gcc" { sanitized cc address AddressSanitizer; }

# bats test_tags=test-all
@test "ThreadSanitizer: gcc" { sanitized cc thread ThreadSanitizer; }

# bats test_tags=test-all
@test "AddressSanitizer and ThreadSanitizer: clang" {
    sanitized clang address AddressSanitizer
    sanitized clang thread ThreadSanitizer
}

@test "UndefinedBehaviorSanitizer is no obstacle" {
    build_sample leaky cc -fsanitize=undefined || skip "the sanitizers do not work here"
    collect -q --leaks ./leaky list | fold -q >out
    weighs out lose_list 6400
}

# bats test_tags=test-all
@test "musl" {
    need musl-gcc
    build_sample launcher musl-gcc
    steps_aside "linked with musl" ./launcher execv /bin/echo word
}
