#!/usr/bin/env bats
# collect --leaks
# bats file_tags=check
load helpers
load preload

setup() {
    preload_setup
    build_sample leaky
}

teardown() { common_teardown; }

# valgrind's heap starts near address 80,000,000, and the loader keeps its own running time, some tens of millions of
# cycles, in a variable. When that falls inside a block, the block is only "possibly lost". So the heap is moved up.
valgrind_lost() {
    valgrind --aspace-minaddr=0x200000000 --leak-check=summary "$@" 2>&1 |
        awk '/(definitely|indirectly) lost:/ { gsub(",", "", $4); sum += $4 } END { print sum + 0 }'
}

loses_known_bytes() {
    need "$1"
    build_sample leaky "$@"
    for known in list=6400 cycle=240 interior=64 threads=1200 roots=0 realloc=5000 big=1048576 exit=0; do
        echo "$*: $known"
        collect -q --leaks ./leaky "${known%=*}" | fold -q >out
        weighs out . "${known#*=}"
    done
}

@test "leaked bytes are what each case is known to lose: gcc, at -O0 and -O2" {
    loses_known_bytes cc -O0
    loses_known_bytes cc -O2
}

# bats test_tags=test-all
@test "leaked bytes are what each case is known to lose: clang" { loses_known_bytes clang -O2; }

# bats test_tags=test-all,no-sanitizer
@test "leaked bytes equal valgrind's definitely plus indirectly lost" {
    need valgrind
    for cases in list cycle interior threads "list cycle interior threads realloc big exit"; do
        read -ra words <<<"$cases"
        collect -q --leaks ./leaky "${words[@]}" | fold -q >out
        weighs out . "$(valgrind_lost ./leaky "${words[@]}")"
    done
}

@test "leaks and what is still reachable are apart, each under its stack" {
    collect -q --leaks -o rec ./leaky list roots interior
    fold -q rec >out
    [[ $(header out '.event + " " + .unit') == "leak_space bytes" ]]
    weighs out '^leaky;_start;.*;main;lose_list ' 6400
    events rec leak_objects inuse_space
    weighs leak_objects lose_list 200
    weighs inuse_space 'keep_in_roots ' 4010
    weighs inuse_space point_inside 1050
    weighs inuse_space lose_list 0
}

@test "blocked threads are searched, but not woken, and the program's output is flushed" {
    collect -q --leaks -o rec ./leaky threads >printed
    [[ $(<printed) == "done" ]]
    events rec inuse_space
    weighs inuse_space 'stay_blocked ' 132
}

@test "threads that allocate during the check cause no false leak" {
    build_sample unruly cc -ldl
    for _ in 1 2 3 4 5; do
        collect --leaks --fail-on-leak -o rec ./unruly busy
    done
}

@test "an unruly program has no leaks" {
    build_sample unruly cc -ldl
    for case in close storm leave coroutine clone; do
        collect --leaks --fail-on-leak -o rec ./unruly "$case"
    done
}

@test "a fork does not deadlock with threads that hold the locks of streams" {
    build_sample unruly cc -ldl
    collect --leaks --fail-on-leak -o rec timeout -s KILL 60 ./unruly streams
}

@test "a child reports its own leaks, not its parent's again" {
    collect -q --leaks ./leaky list fork _exit | fold -q >out
    weighs out lose_list 6400
    weighs out lose_in_child 77
}

# bats test_tags=test-all
@test "leaks are found under another allocator" {
    for name in libtcmalloc_minimal.so.4 libjemalloc.so.2; do
        need_library "$name"
        collect -q --leaks sh -c "LD_PRELOAD=\$LD_PRELOAD:$(library "$name") exec ./leaky list roots" | fold -q >out
        weighs out ';main;' 6400
    done
}

@test "--fail-on-leak exits 3, and only for a leak" {
    run -3 collect --leaks --fail-on-leak -o rec ./leaky cycle
    [[ $output == *"leaked 240 B"*" in 10 blocks"* ]]
    run -0 collect --leaks -o rec ./leaky cycle
    run -0 collect --leaks --fail-on-leak -o rec ./leaky roots
    run -1 collect --leaks --fail-on-leak -o rec false
}

@test "--leak-addresses lists each block" {
    collect -q --leaks --leak-addresses -o rec ./leaky cycle 2>log
    [[ $(grep -E '^collect: leaked block 0x[0-9a-f]+: 24 bytes in leaky \([0-9]+\)$' log | sort -u | wc -l) == 10 ]]
}

@test "no leak is a success for the whole pipeline, and is said" {
    collect --leaks ./leaky roots 2>log | fold | render >out.svg
    grep -q 'collect: no leaks' log
    grep -qi 'no leaks' out.svg
}

@test "a crash is not taken for a clean check, and keeps what was in use" {
    ulimit -c 0
    run -134 collect --leaks --fail-on-leak -o rec ./leaky list abort
    [[ $output == *"not checked for leaks: leaky"* && $output != *"no leaks"* ]]
    fold -q rec >out
    [[ $(header out .event) == inuse_space ]]
    weighs out lose_list 6400
    run -1 fold --event leak_space rec
}

@test "--fail-on-leak does not pass a program that was not checked" {
    run -125 collect --leaks --fail-on-leak -o rec env -i ./leaky list
    [[ $output == *"not checked for leaks: leaky"* ]]
    run -125 collect --leaks --fail-on-leak --allow-unchecked leaky -o rec env -i ./leaky list
}

@test "nor a script whose child escaped, until that child is allowed" {
    need_static_libc
    enter_user_dir
    cp "$BATS_TEST_TMPDIR/leaky" dynamic
    build_sample leaky cc -static
    mv leaky a-static-program-with-a-long-name
    for user in env as_user; do
        for shell in sh bash; do
            script=("$shell" -c './a-static* list; env -i ./dynamic list; ./missing; exec true')
            gate=("$user" collect -q --leaks --fail-on-leak -o "$user.rec")
            run -125 "${gate[@]}" "${script[@]}"
            [[ $output == *"--allow-unchecked a-static-progra"* && $output == *"--allow-unchecked dynamic"* ]]
            run -1 fold --event leak_space "$user.rec"
            run -125 "${gate[@]}" --allow-unchecked dynamic "${script[@]}"
            run -0 "${gate[@]}" --allow-unchecked 'dyn*' --allow-unchecked ./a-static* "${script[@]}"
        done
    done
}

@test "a child that escapes is noticed however it is started, and one that does not is checked" {
    build_sample launcher
    for way in execve execv execvp execvpe execl execle execlp fexecve posix_spawn posix_spawnp system popen; do
        echo "$way"
        run -125 collect --leaks --fail-on-leak -o rec ./launcher "$way" ./leaky list bare
        [[ $output =~ "not checked for leaks: "(leaky|sh) ]]
        run -0 collect --leaks --fail-on-leak -o rec ./launcher "$way" ./leaky roots
        collect -q --leaks -o rec ./launcher "$way" ./leaky list
        events rec leak_space
        weighs leak_space lose_list 6400
    done
}

@test "a recording that stays paused has checked nothing" {
    for option in --paused --delay=100; do
        run -125 collect --leaks --fail-on-leak "$option" -o rec ./leaky list
        [[ $output == *"paused from start to end"* && $output != *"no leaks"* ]]
    done
}
