#!/usr/bin/env bats
# collect --heap
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load preload

setup() { preload_setup; }

teardown() { common_teardown; }

@test "sampling at the default rate is within 15% of 256 MiB, in bytes" {
    build_sample allocate
    # One run misses by 15% once in 3,000, by chance alone, so a second may make up for it.
    for try in 1 2; do
        collect -q --heap ./allocate mix | fold -q >out
        near "$(total out)" $((256 << 20)) $(((256 << 20) * 15 / 100)) && break
        ((try == 1))
    done
    [[ $(header out '.event + " " + .unit') == "alloc_space bytes" ]]
}

@test "sampling favours no size of block" {
    build_sample allocate
    collect -q --heap --heap-rate 16K -o rec ./allocate mix
    events rec alloc_space alloc_objects
    near "$(share alloc_space small_blocks)" 50 2.5
    near "$(share alloc_space medium_blocks)" 37.5 2.5
    weighs alloc_space large_blocks $((32 << 20))
    near "$(weight alloc_objects small_blocks)" $((2 << 20)) 130000
    near "$(weight alloc_objects medium_blocks)" 24576 1500
}

@test "a rate of 1 is exact, also when the messages outrun the ring" {
    build_sample allocate
    collect -q --heap --heap-rate 1 -o rec ./allocate mix
    events rec alloc_space alloc_objects inuse_space
    weighs alloc_space _blocks $((256 << 20))
    weighs alloc_objects small_blocks $((2 << 20))
    weighs inuse_space _blocks 0
}

@test "every allocation function is counted, and freed" {
    build_sample allocate
    collect -q --heap --heap-rate 1 -o rec ./allocate family
    events rec alloc_space inuse_space inuse_objects
    for name in malloc_101 calloc_102 realloc_103 reallocarray_104 memalign_105 aligned_alloc_512 \
        posix_memalign_107 valloc_108 pvalloc_4096; do
        weighs alloc_space ";main;family;${name}[; ]" "${name##*_}"
    done
    weighs inuse_space family 104
    weighs inuse_objects family 1
}

check_operators() {
    events rec alloc_space inuse_space
    for name in new_201 array_202 nothrow_203 aligned_512 aligned_array_1024; do
        weighs alloc_space ";${name}[; ]" "${name##*_}"
    done
    weighs inuse_space ';run;(new|array|nothrow|aligned)_' 201
}

@test "every form of new is counted, and failure still throws" {
    build_sample operators c++ -std=c++17
    collect -q --heap --heap-rate 1 -o rec ./operators
    check_operators
}

@test "new is counted in C++ that a C program loads" {
    build_sample unruly cc -ldl
    build_sample operators c++ -std=c++17 -shared -fPIC
    collect -q --heap --heap-rate 1 -o rec ./unruly load ./operators
    check_operators
}

# bats test_tags=test-all
@test "another allocator stays in use, and its new is counted" {
    build_sample operators c++ -std=c++17
    for name in libtcmalloc_minimal.so.4 libjemalloc.so.2; do
        need_library "$name"
        build_sample operators c++ -std=c++17 -Wl,--no-as-needed "$(library "$name")"
        collect -q --heap --heap-rate 1 -o rec ./operators
        check_operators
    done
}

@test "peak_space is the heap at its fullest, inuse_space at the end" {
    build_sample allocate
    collect -q --heap --heap-rate 1 -o rec ./allocate peak
    events rec peak_space inuse_space
    weighs peak_space throughout 1000
    weighs peak_space for_a_while 30000
    weighs peak_space to_the_end 0
    weighs inuse_space 'throughout|to_the_end' 6000
    weighs inuse_space for_a_while 0
}

@test "--heap-mmap counts anonymous mappings, cut and moved" {
    build_sample allocate
    collect -q --heap --heap-mmap -o rec ./allocate map
    events rec alloc_space inuse_space inuse_objects
    weighs alloc_space ';map_16 ' $((16 * 4096))
    weighs inuse_space ';map_16 ' $((12 * 4096))
    weighs inuse_objects ';map_16 ' 1
    weighs inuse_space ';map_1 ' 0
    weighs inuse_space ';remap_8 ' $((8 * 4096))
    collect -q --heap --heap-rate 1 ./allocate map peak | fold -q >plain
    weighs plain map_ 0
}

has_whole_stacks() {
    need "$1"
    build_sample allocate "$1"
    collect -q --heap --heap-rate 1 ./allocate stacks | fold -q >out
    [[ $(header out '.whole == .samples') == true ]]
    [[ $(grep ';recurse;leaf 100$' out | grep -o ';recurse' | wc -l) == 2000 ]]
    for caller in with_alloca realigned 'qsort.*;compare' 'raise;.*;on_signal'; do
        weighs out "^allocate;_start;.*;main;.*${caller}[^;]*;leaf " 100
    done
    weighs out 'clone.*;in_thread;leaf ' 100
    run ! grep -E 'flamepipe-preload|heap_add|;malloc ' <(grep ';leaf' out)
}

@test "stacks are whole without frame pointers, and hold nothing of the library: gcc" { has_whole_stacks cc; }

# bats test_tags=test-all
@test "stacks are whole without frame pointers, and hold nothing of the library: clang" { has_whole_stacks clang; }

@test "code without unwind tables is walked by its frame pointers, and without those does no harm" {
    build_sample allocate cc -g0 -fno-asynchronous-unwind-tables -fno-omit-frame-pointer
    collect -q --heap --heap-rate 1 ./allocate stacks | fold -q >out
    [[ $(grep '^allocate;_start;.*;recurse;leaf 100$' out | grep -o ';recurse' | wc -l) == 2000 ]]
    build_sample allocate cc -g0 -fno-asynchronous-unwind-tables
    collect -q --heap --heap-rate 1 ./allocate stacks family | fold -q >out
    weighs out ';leaf ' 600
}

@test "a library is named and unwound as itself after another has taken its place" {
    build_sample unruly cc -ldl
    build_plugins
    collect -q --heap --heap-rate 1 ./unruly load ./first.so ./other.so ./first.so | fold -q >out
    weighs out ';main;load;run;first_work ' 400
    weighs out ';main;load;run;other_work ' 600
}

@test "threads, signals and forks lose and repeat nothing" {
    build_sample unruly cc -ldl
    collect -q --heap --heap-rate 1 -o rec ./unruly storm
    events rec alloc_objects inuse_space
    weighs alloc_objects ';trade ' 160000
    weighs alloc_objects ';in_child ' 30
    weighs inuse_space ';trade ' 0
}

@test "closed descriptors and exec end nothing, and exec frees the heap" {
    build_sample unruly cc -ldl
    build_sample allocate
    collect -q --heap --heap-rate 1 -o rec ./unruly exec ./allocate peak
    events rec alloc_space inuse_space
    weighs alloc_space '^unruly;.*;work ' 4321
    weighs inuse_space '^unruly;' 0
    weighs inuse_space '^allocate;.*;peak' 6000
}

@test "a child made without fork handlers does not spoil its parent's figures" {
    build_sample unruly cc -ldl
    collect -q --heap --heap-rate 1 ./unruly clone | fold -q --event inuse_space >out
    weighs out ';work ' 4321
}

@test "a crash keeps all that was recorded" {
    build_sample allocate
    ulimit -c 0
    run -139 collect --heap --heap-rate 1 -o rec ./allocate peak crash
    events rec alloc_space
    weighs alloc_space ';peak' 36000
}

@test "snapshots by signal show what grew" {
    build_sample allocate
    mkfifo requests replies
    collect --heap --heap-rate 1 -o rec ./allocate grow <requests >replies 2>log 3>&- &
    local collector=$!
    exec 7>requests 8<replies
    for snapshot in 1 2; do
        echo >&7 && read -r <&8
        kill -USR1 "$collector"
        eventually grep -q "snapshot $snapshot" log
    done
    echo >&7
    exec 7>&-
    wait "$collector"
    for snapshot in 1 2 3; do
        fold -q --event inuse_space --snapshot "$snapshot" rec >"$snapshot.folded"
        weighs "$snapshot.folded" cache_entry $((snapshot * 1000))
    done
    fold -q --event inuse_space rec | cmp - 3.folded
    render --diff 1.folded 3.folded >diff.svg
    grep -q 'cache_entry.*KiB' diff.svg
}

@test "a snapshot by HUP or QUIT does not end the program" {
    build_sample allocate
    mkfifo requests replies
    for signal in HUP QUIT; do
        collect --heap --snapshot-signal $signal -o rec env --default-signal ./allocate grow <requests >replies 2>$signal.log 3>&- &
        local collector=$!
        exec 7>requests 8<replies
        echo >&7 && read -r <&8
        kill -$signal "$collector"
        eventually grep -q 'snapshot 1' $signal.log
        exec 7>&-
        wait "$collector"
    done
}

# live_bytes FILE REGEX: the live memory of those stacks after each of their steps.
live_bytes() {
    grep -E "^# flamepipe-at .*$2" "$1" | sed 's/.*"steps":"\([^"]*\)".*/\1/' | tr , '\n' |
        awk -F : 'NF == 5 { change = $5 } { print live += change }' | xargs
}

@test "the timeline has live memory as it grew, and the totals of the snapshot" {
    build_sample allocate
    mkfifo requests replies
    collect --heap --heap-rate 1 -o rec ./allocate grow <requests >replies 2>log 3>&- &
    local collector=$! snapshot=0
    exec 7>requests 8<replies
    # Changes that are due are written before a snapshot.
    let_collect_look() {
        sleep 0.1
        kill -USR1 "$collector"
        eventually grep -q "snapshot $((++snapshot))" log
    }
    for _ in 1 2; do
        echo >&7 && read -r <&8
        let_collect_look
    done
    exec 7>&-
    wait "$collector"
    fold -q --timeline rec >timeline
    [[ $(live_bytes timeline cache_entry) == '1000 2000' ]]
    grep -v "^# flamepipe-" timeline | tail -n +2 | cmp - <(fold -q rec | tail -n +2)
    fold timeline | cmp - timeline
    run -2 fold --timeline --event inuse_space rec
    [[ $output == *'a snapshot is one moment'* ]]
}

@test "in the timeline, a process that has ended holds nothing" {
    build_sample allocate
    collect -q --heap --heap-rate 1 sh -c './allocate peak; sleep 1' | fold -q --timeline >timeline
    [[ $(live_bytes timeline throughout) == '1000 0' ]]
}

@test "--snapshot-every leaves out processes that have ended, but for the last snapshot" {
    build_sample allocate
    collect --heap --heap-rate 1 --snapshot-every 0.05 -o rec sh -c './allocate peak; sleep 1' 2>log
    count=$(sed -n 's/^collect: \([0-9]*\) snapshots.*/\1/p' log)
    between "$count" 3 1000
    fold -q --event inuse_space --snapshot $((count - 1)) rec >running
    weighs running '^allocate;' 0
    events rec inuse_space
    weighs inuse_space '^allocate;.*;peak' 6000
}

@test "a program outlives a killed collect" {
    build_sample allocate
    # shellcheck disable=SC2016 # for the inner shell
    run -137 collect --heap --heap-rate 1 -o rec sh -c 'kill -KILL $PPID; ./allocate mix; touch finished'
    eventually test -e finished
    # shellcheck disable=SC2016
    run -137 collect --heap --heap-rate 1 -o rec bash -c \
        'kill -KILL $PPID; for ((i = 0; i < 50000; i++)); do a="$i $i"; done; : >attached'
    eventually test -e attached
}

@test "too few samples get a hint" {
    run -0 --separate-stderr collect --heap -o rec true
    [[ $stderr == *"lower --heap-rate"* ]]
}

@test "a static program, or a script for one, is refused before it runs" {
    need_static_libc
    build_sample leaky cc -static
    printf '#!%s list\n' "$PWD/leaky" >script
    chmod +x script
    for mode in --heap --leaks --engine=timer; do
        for program in ./leaky ./script; do
            run -125 collect "$mode" -o rec "$program"
            [[ $output == *"leaky is linked statically"* && $output != *done* ]]
        done
    done
}

@test "a setuid program is refused, and an ordinary user can profile a plain one" {
    need_root
    enter_user_dir
    build_sample allocate
    as_user collect -q --heap --heap-rate 1 ./allocate peak | fold -q >out
    weighs out ';peak' 36000
    ! findmnt -no OPTIONS -T . | grep nosuid >/dev/null || skip "the folder is mounted nosuid"
    ! grep -q 'NoNewPrivs:.1' /proc/self/status || skip "setuid has no effect here"
    chmod u+s allocate
    run -125 as_user collect --heap -o rec ./allocate
    [[ $output == *"allocate is setuid"* ]]
}

@test "a program with its own malloc is told of" {
    cat >own.c <<'END'
#include <stddef.h>
void *__libc_malloc(size_t);
void *malloc(size_t size) { return __libc_malloc(size); }
int main(void) { return 0; }
END
    cc own.c -o own
    run -0 collect --heap -o rec ./own
    [[ $output == *"has its own malloc"* ]]
    run -125 collect --leaks --fail-on-leak -o rec ./own
}

@test "the library is found beside collect, also under a name with spaces, and needs only libc" {
    build_sample allocate
    mkdir -p "my tools/bin"
    cp "$BUILD/bin/collect" "my tools/bin"
    run -125 "my tools/bin/collect" --heap -o rec ./allocate
    [[ $output == *"my tools/lib/libflamepipe-preload.so is missing"* ]]
    cp -r "$BUILD/lib" "my tools"
    "my tools/bin/collect" -q --heap --heap-rate 1 ./allocate peak | fold -q >out
    weighs out ';peak' 36000
    run ! grep -vE 'lib(c|dl|pthread)\.so|ld-linux' <(readelf -d "$BUILD/lib/libflamepipe-preload.so" | grep NEEDED)
}

@test "options that do not go together are usage errors" {
    for options in "--heap --leaks" "--heap-rate 1" "--fail-on-leak" "--heap -F 99" "--heap --engine perf" \
        "--heap --heap-rate 0" "--heap --heap-rate 1X" "--leaks --heap-mmap" "--heap --last 1"; do
        # shellcheck disable=SC2086 # several words
        run -2 collect $options -o rec true
    done
}
