#!/usr/bin/env bats
# 32-bit x86 programs, and stored recordings of aarch64. `make test-arm` makes new ones.
load helpers
load split

setup() { common_setup; }

@test "aarch64: a leaf keeps its caller, also under a signed return address and in a signal handler" {
    fold -q --symfs "$DATA/recordings" "$DATA/recordings/leaves.rec.zst" >out
    near "$(share out '^leaves;_start;main;plain_caller;leaf ')" 33 3
    near "$(share out '^leaves;_start;main;signed_caller;leaf ')" 33 3
    near "$(share out '^leaves;_start;main;interrupted;__kernel_rt_sigreturn;handler;leaf ')" 33 3
}

@test "aarch64: a walk along frame pointers gets the leaf's caller from the link register, and stops at a signal" {
    fold -q --symfs "$DATA/recordings" "$DATA/recordings/leaves-fp.rec.zst" >out
    near "$(share out '^leaves;_start;main;plain_caller;leaf')" 33 3
    near "$(share out '^leaves;_start;main;signed_caller;leaf')" 33 3
    near "$(share out '^leaves;.truncated.;__kernel_rt_sigreturn;handler;leaf')" 33 3
}

@test "aarch64: without the program, no stack is called whole" {
    for name in leaves leaves-fp; do
        fold -q --symfs . "$DATA/recordings/$name.rec.zst" >out
        [[ $(header out '.whole // 0') == 0 ]]
    done
}

need_i386() {
    need i686-linux-gnu-gcc clang
    need_x86_64
    need_perf_event
    i686-linux-gnu-gcc -x c - -o nothing <<<'int main(void) { return 0; }'
    ./nothing || skip "this machine does not run 32-bit programs"
}

# for_each_i386 SAMPLE COMMAND: builds ./SAMPLE by both compilers at both levels, and runs the command after each.
for_each_i386() {
    local level
    for level in -O0 -O2; do
        build_sample "$1" i686-linux-gnu-gcc "$level"
        "$2"
        build_sample "$1" clang --target=i686-linux-gnu "$level"
        "$2"
    done
}

has_known_split() {
    collect -q ./split 1.5 | fold >out
    check_split out
}

agrees_with_shadow() {
    collect -q -F 4999 -o shadow.rec ./shadow 0.4 >shadow.out
    "$ROOT/tests/bench/stacks.py" "$BUILD" --check --recorded shadow
}

# bats test_tags=test-all,no-sanitizer
@test "32-bit x86: the known split, by gcc and clang at -O0 and -O2" {
    need_i386
    for_each_i386 split has_known_split
}

# bats test_tags=test-all,no-sanitizer
@test "32-bit x86: a shadow stack agrees" {
    need_i386
    for_each_i386 shadow agrees_with_shadow
}
