#!/usr/bin/env bats
# aarch64, under emulation: `make test-arm`. One boot makes all the recordings (see init), and most are folded here.
load ../cli/helpers
load ../cli/split
load ../cli/threads

ARM=$BUILD/arm
TREE=$ARM/guest
COMPILATIONS=(gcc-O0 gcc-O2 clang-O0 clang-O2)

# cross FOLDER COMPILER FLAGS SAMPLE...
cross() {
    local sample compiler=(aarch64-linux-gnu-gcc) flags
    [[ $2 == gcc ]] || compiler=(clang --target=aarch64-linux-gnu)
    read -ra flags <<<"$3"
    mkdir -p "$TREE/runs/$1"
    for sample in "${@:4}"; do
        "${compiler[@]}" "${flags[@]}" -pthread "$ROOT/samples/programs/$sample.c" -o "$TREE/runs/$1/$sample"
    done
}

# With ARM_REUSE set, the recordings of the last run are judged again.
setup_file() {
    [[ -z ${ARM_REUSE:-} ]] || return 0
    rm -rf "$TREE"
    local name
    for name in "${COMPILATIONS[@]}"; do
        cross "$name" "${name%-*}" "-${name#*-} -g" shadow split waits
    done
    cross gcc-signed gcc '-O2 -mbranch-protection=standard -fomit-frame-pointer' shadow
    cross clang-signed clang '-O2 -mbranch-protection=pac-ret+leaf' shadow
    cross gcc-no-tables gcc '-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables -mbranch-protection=pac-ret' shadow
    cross other gcc '-O2 -static' shadow
    cross other gcc '-O2 -g' split waits contention leaky refuse
    cross other gcc '-O2 -g -mbranch-protection=standard' allocate
    aarch64-linux-gnu-gcc -O2 -nostdlib -static -Wl,--build-id "$DATA/recordings/leaves.c" -o "$TREE/runs/other/leaves"

    mkdir -p "$TREE/runs/x86_64$BATS_FILE_TMPDIR"
    cc -O2 -static "$ROOT/samples/programs/shadow.c" -o "$BATS_FILE_TMPDIR/shadow"
    cp "$BATS_FILE_TMPDIR/shadow" "$TREE/runs/x86_64$BATS_FILE_TMPDIR"
    "$BUILD/bin/collect" -q -e cpu-clock:u -o "$TREE/runs/x86_64/shadow.rec" "$BATS_FILE_TMPDIR/shadow" 0.3 >/dev/null
    "$ROOT/tests/arm/boot" "$ARM" "$TREE"
}

setup() {
    common_setup
    OTHER=$TREE/runs/other
}

# folded FOLDER/NAME [OPTION...]: that recording, as ./out.
folded() {
    cat "$TREE/runs/$1.err"
    [[ $(<"$TREE/runs/$1.status") == 0 ]]
    fold --symfs "$TREE" "${@:2}" "$TREE/runs/$1.rec" >out
}

@test "the known split, by gcc and clang at -O0 and -O2" {
    for name in "${COMPILATIONS[@]}"; do
        folded "$name/split"
        check_split out
    done
}

@test "a shadow stack agrees, also with signed return addresses and without tables" {
    grep -qw paca "$OTHER/machine"
    for program in "$TREE"/runs/{gcc,clang}*/shadow; do
        "$ROOT/tests/bench/stacks.py" "$BUILD" --check --recorded "$program" --symfs "$TREE" | sed 's/^/# /' >&3
    done
}

check_waits() {
    local wait
    for wait in read:read poll:poll epoll:epoll semaphore:futex; do
        near "$(seconds_in out ";start_thread;(.*;)?in_${wait%:*};.*\\[wait: ${wait#*:}\\] ")" 1 0.2
    done
    near "$(seconds_in out ';_start;.*;main;.*;\[wait: sleep\] ')" 1 0.2
}

@test "--wall gives every thread the whole time" {
    for name in "${COMPILATIONS[@]}"; do
        folded "$name/waits"
        check_waits
        near "$(seconds_in out ';start_thread;(.*;)?always_busy')" 1 0.2
    done
}

@test "--off-cpu has the waits" {
    folded other/off-cpu
    check_waits
}

@test "a contended lock is the widest frame" {
    folded other/contention
    between "$(share out ';start_thread;clerk;take_ledger_lock;.*wait: futex')" 55 83
}

@test "a walk along frame pointers keeps the caller of a leaf" {
    folded other/chains
    near "$(share out ';main;plain_caller;leaf')" 33 3
    near "$(share out ';main;signed_caller;leaf')" 33 3
    near "$(share out ';.truncated.;__kernel_rt_sigreturn;handler;leaf')" 33 3
}

@test "the timer engine has the known split, and is the fallback" {
    folded other/timer
    check_split out
    grep -q timer "$OTHER/fallback.err"
    folded other/fallback
    between "$(share out ';main;descend;descend;')" 15 45
}

@test "ptrace is refused, with the reason, and --doctor says so" {
    for name in ptrace wall-ptrace; do
        [[ $(<"$OTHER/$name.status") == 125 ]]
        grep -q "system calls fail" "$OTHER/$name.err"
    done
    grep -qx 'no   --engine ptrace' "$OTHER/doctor.out"
    grep -qx 'yes  names of kernel functions' "$OTHER/doctor.out"
    grep -q 'will use --engine perf' "$OTHER/doctor.out"
}

@test "--heap has exact sizes and whole stacks" {
    folded other/heap --event alloc_space
    for name in malloc_101 calloc_102 realloc_103 memalign_105 valloc_108; do
        [[ $(weight out ";_start;.*;main;family;${name}[; ]") == "${name##*_}" ]]
    done
    [[ $(weight out truncated) == 0 ]]
}

@test "--leaks finds what was lost, and no more" {
    folded other/leaks
    [[ $(total out) == $((6400 + 1200)) ]]
}

# These runs are too short to show 99%: a sample inside longjmp is truncated.
@test "each architecture folds the other's recording as that does" {
    folded other/static
    cmp out "$OTHER/native.out"
    between "$(share out '^shadow;_start;')" 95 100
    fold --symfs "$TREE/runs/x86_64" "$TREE/runs/x86_64/shadow.rec" >out
    cmp out "$OTHER/foreign.out"
    between "$(share out '^shadow;_start;')" 95 100
}
