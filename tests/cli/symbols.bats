#!/usr/bin/env bats
# Where names come from, and when a file must not be used.
load helpers

setup() { common_setup; }

teardown() {
    [[ -z ${SERVER:-} ]] || kill "$SERVER"
    [[ -z ${MAP:-} ]] || rm -f "$MAP"
}

# record [COMPILER [FLAG...]]: makes ./split and split.rec.
record() {
    "${1:-cc}" -O2 -g -pthread "${@:2}" "$ROOT/samples/programs/split.c" -o split
    collect -q -o split.rec ./split 0.2
}

build_id() {
    readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

# These take fold's options.
has_inlined_names() {
    fold "$@" split.rec >out.folded 2>message
    between "$(share out.folded ';main;blend;mix_.i.;burn_.i.')" 8 22
}

has_no_names() {
    fold "$@" split.rec >out.folded 2>message
    [[ $(share out.folded 'blend|descend') == 0.00 ]]
}

take_debug_file() {
    objcopy --only-keep-debug --compress-debug-sections split "$1"
    strip split
}

@test "with the debug file alone, the advice is to find the binary" {
    record
    mkdir debug
    take_debug_file debug/split.debug
    rm split
    fold --debug-dir debug split.rec >out.folded 2>message
    grep 'The recorded split was not found' message
}

@test "inlined frames are there by default, and --no-inline drops them" {
    record
    has_inlined_names
    fold --no-inline split.rec >out.folded
    between "$(share out.folded ';main;blend[; ]')" 8 22
    run ! grep -F '_[i]' out.folded
}

# bats test_tags=test-all,no-sanitizer
@test "inlined frames and lines agree with addr2line" {
    need clang++
    for compiler in g++ clang++; do
        "$compiler" -O2 -g -gdwarf-4 "$ROOT/samples/workloads/templates.cpp" -o templates
        collect -q ./templates 6 2>/dev/null | fold --lines --instructions --no-demangle >out.folded
        python3 "$BATS_TEST_DIRNAME/agree_with_addr2line.py" templates out.folded
    done
}

@test "C++ names are demangled and lose their arguments, unless --no-demangle" {
    need c++
    c++ -O1 -x c++ -o cart - <<'END'
#include <ctime>
namespace cart { template <class T> struct Table { __attribute__((noinline)) void add(T, const char *) { while (clock() < 200000); } }; }
int main() { cart::Table<int>().add(1, ""); }
END
    collect -q -o cart.rec ./cart
    fold cart.rec | grep -F ';main;cart::Table<int>::add'
    fold --no-demangle cart.rec | grep -F ';main;_ZN4cart5TableIiE3addEiPKc'
}

@test "a stripped file's functions stay apart, each named by where it starts" {
    record
    start=$(nm split | sed -n 's/^0*\([0-9a-f]*\) t blend$/\1/p')
    strip split
    has_no_names
    near "$(share out.folded ";.split.0x$start.[; ]")" 15 7
    between "$(header out.folded '100 * .whole / .samples')" 98 100
    grep -q 'split is stripped' message
}

@test "a debug file is found by its link, beside the program or under --debug-dir" {
    record
    take_debug_file any.dbg
    objcopy --add-gnu-debuglink=any.dbg split
    has_inlined_names
    mkdir -p .debug "store/$PWD"
    mv any.dbg .debug
    has_inlined_names
    mv .debug/any.dbg "store/$PWD"
    has_no_names
    has_inlined_names --debug-dir store
}

@test "without a build-id, a linked debug file must have the link's checksum" {
    cc -O2 -g -pthread -Wl,--build-id=none "$ROOT/samples/programs/split.c" -o split
    take_debug_file any.dbg
    objcopy --add-gnu-debuglink=any.dbg split
    collect -q -o split.rec ./split 0.2
    has_inlined_names
    echo >>any.dbg
    has_no_names
}

@test "a debug file is found by build-id, and one of another build is not used" {
    record
    id=$(build_id split)
    mkdir -p "store/.build-id/${id:0:2}"
    take_debug_file "store/.build-id/${id:0:2}/${id:2}.debug"
    has_inlined_names --debug-dir store
    cc -O1 -g -pthread "$ROOT/samples/programs/split.c" -o "store/.build-id/${id:0:2}/${id:2}.debug"
    has_no_names --debug-dir store
}

# bats test_tags=test-all
@test "debug information that dwz has shared out" {
    need dwz
    record
    cc -O2 -g -pthread -Wl,-z,now "$ROOT/samples/programs/split.c" -o twin
    dwz -m shared.dwz split twin
    has_inlined_names
    rm shared.dwz
    fold split.rec >out.folded 2>message
    grep -q 'lacks inlined frames, since shared.dwz was not found' message
    between "$(share out.folded ';main;blend')" 8 22
}

@test "split DWARF, versions 4 and 5" {
    for version in 4 5; do
        record gcc -gsplit-dwarf "-gdwarf-$version"
        has_inlined_names
        fold --lines split.rec | grep -E ';blend \([^)]*split.c:[0-9]+\);mix \([^)]*split.c:[0-9]+\)_\[i\]' >/dev/null
        part=$(echo ./*.dwo)
        rm "$part"
        fold split.rec 2>&1 >/dev/null | grep 'since .*dwo was not found'
        for place in "$part" split.dwp; do
            mkfifo "$place"
            timeout 20 fold --lines split.rec 2>&1 >/dev/null | grep 'since .*dwo was not found'
            rm "$place"
        done
    done
}

@test "MiniDebugInfo" {
    record
    objcopy --only-keep-debug split mini
    strip --strip-debug mini
    xz mini
    strip split
    objcopy --add-section .gnu_debugdata=mini.xz split
    fold split.rec >out.folded
    between "$(share out.folded ';main;blend')" 8 22
}

@test "--symfs, and perf's build-id cache, stand in for a file that has gone" {
    record
    id=$(build_id split)
    mkdir -p "root/$PWD" "home/.debug/.build-id/${id:0:2}/${id:2}"
    mv split "root/$PWD"
    has_no_names
    grep -q "not found: $PWD/split" message
    has_inlined_names --symfs root
    mv "root/$PWD/split" "home/.debug/.build-id/${id:0:2}/${id:2}/elf"
    HOME=$PWD/home has_inlined_names
}

# bats test_tags=test-all
@test "debuginfod is asked only with --debuginfod" {
    need_library libdebuginfod.so.1
    record
    mkdir -p "served/buildid/$(build_id split)"
    take_debug_file "served/buildid/$(build_id split)/debuginfo"
    python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >server.out 2>requests 3>&- &
    SERVER=$!
    for _ in $(seq 100); do
        port=$(sed -n 's/.* port \([0-9]*\) .*/\1/p' server.out)
        [[ -z $port ]] || break
        sleep 0.1
    done
    export DEBUGINFOD_URLS=http://127.0.0.1:$port DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    has_no_names
    [[ ! -s requests ]]
    has_inlined_names --debuginfod
}

@test "a rebuilt program is never used, and is named in a warning" {
    record
    cc -O1 -g -pthread -Dblend=impostor "$ROOT/samples/programs/split.c" -o split
    has_no_names
    run ! grep impostor out.folded
    grep -q "warning: .*$PWD/split is not used, since its build-id" message
}

@test "a rebuilt program without a build-id is not used either" {
    need_perf_event
    record cc -Wl,--build-id=none
    cc -O1 -g -pthread -Wl,--build-id=none "$ROOT/samples/programs/split.c" -o new
    mv new split
    has_no_names
    grep -q "split is not used, since it has been replaced" message
}

@test "a program that is deleted while the pipeline runs is still named" {
    build_sample split
    collect -q sh -c './split 1; rm split' | fold >out.folded
    between "$(share out.folded ';main;blend;mix_.i.')" 8 22
}

@test "a path in a recording is not opened unless it is a regular file" {
    record
    rm split
    mkfifo split
    timeout 20 fold split.rec 2>&1 >/dev/null | grep "not found: $PWD/split"
}

@test "JIT code is named from the perf map, unless that belongs to another user" {
    build_sample awkward cc -fno-omit-frame-pointer
    MAP=$(collect -q -o jit.rec ./awkward jit)
    fold jit.rec >out.folded
    between "$(share out.folded ';main;in_jit;count down_.j.')" 90 100
    need_root
    chown 4321 "$MAP"
    fold jit.rec >out.folded 2>message
    between "$(share out.folded ';main;in_jit;.jit._.j.')" 90 100
    grep -q 'belongs to neither the profiled user nor root' message
}

@test "kernel frames are named from kallsyms, or from --kallsyms wherever that kernel was placed" {
    need_kernel_samples
    collect -q -o dd.rec dd if=/dev/zero of=/dev/null bs=4k count=400000 status=none
    fold dd.rec >running.folded
    between "$(share running.folded ';vfs_read_.k.')" 5 100
    python3 -c 'for line in open("/proc/kallsyms"): print(f"{max(int(line[:16], 16) - (1 << 24), 0):016x}{line[16:]}", end="")' |
        sed 's/ vfs_read$/ renamed/' >moved
    fold --kallsyms moved dd.rec >moved.folded
    [[ $(share moved.folded ';renamed_.k.') == "$(share running.folded ';vfs_read_.k.')" ]]
}

@test "--lines and --instructions add positions, addresses and the modules' build-ids" {
    record
    line=$(grep -n '^    mix();' "$ROOT/samples/programs/split.c" | cut -d : -f 1)
    fold --lines split.rec >out.folded
    grep -qF ";blend ($ROOT/samples/programs/split.c:$line);mix (" out.folded
    [[ $(header out.folded ".modules[] | select(.path == \"$PWD/split\") | .build_id") == "$(build_id split)" ]]
    fold --instructions split.rec | grep -E ';blend @split\+0x[0-9a-f]+;mix @split\+0x[0-9a-f]+_\[i\]' >/dev/null
}

@test "a symbol without a size does not name the stripped function after it" {
    need_x86_64
    cc -shared -x assembler -Wl,-z,noexecstack -s -o libbare.so - <<'END'
.globl sizeless, spin
.type sizeless, @function; sizeless: mov $1000000, %ecx; jmp 2f; 1: ret; 2: dec %ecx; jnz 2b; jmp 1b
hidden: mov $1000000, %ecx; 1: dec %ecx; jnz 1b; ret
.type spin, @function; spin: push %rax; call hidden; pop %rax; ret; .size spin, .-spin
END
    cc -x c -o bare - -L. -lbare -Wl,-rpath,"$PWD" <<'END'
#include <time.h>
void sizeless(void), spin(void);
int main(void) { while (clock() < 100000) sizeless(); while (clock() < 200000) spin(); }
END
    collect -q ./bare | fold >out.folded
    between "$(share out.folded ';main;sizeless[; ]')" 30 70
    between "$(share out.folded ';main;spin;.libbare.so.0x')" 30 70
}

@test "inlined lambdas of one function stay apart, numbered as in the source" {
    need c++
    c++ -O2 -g -x c++ -o lambdas - <<'END'
#include <ctime>
static volatile long sink;
int main() {
    auto first = [] { for (int i = 0; i < 1000000; i++) sink = sink + 1; };
    while (clock() < 300000) first();
    while (clock() < 400000) [](auto n) { for (int i = 0; i < 1000000; i++) sink = sink ^ n; }(3);
}
END
    collect -q ./lambdas | fold >out.folded
    near "$(share out.folded ';main;main::.lambda[^;]*#1.::operator')" 75 12
    near "$(share out.folded ';main;main::.lambda[^;]*#2.::operator')" 25 12
}

@test "a file without section headers keeps its exported names, and its functions stay apart" {
    need_x86_64
    cc -O2 -pthread -rdynamic "$ROOT/samples/programs/split.c" -o split
    start=$(nm split | sed -n 's/^0*\([0-9a-f]*\) t blend$/\1/p')
    # e_shoff, then e_shnum and e_shstrndx
    dd if=/dev/zero of=split bs=1 seek=40 count=8 conv=notrunc status=none
    dd if=/dev/zero of=split bs=1 seek=60 count=4 conv=notrunc status=none
    collect -q ./split 0.2 | fold >out.folded 2>message
    near "$(share out.folded "^split;_start;.*;main;.split.0x$start.[; ]")" 15 7
    grep -q 'split is stripped' message
}

@test "debug sections that zstd has compressed" {
    record
    objcopy --compress-debug-sections=zstd split 2>/dev/null || skip "objcopy cannot compress with zstd"
    readelf -t split | grep ZSTD >/dev/null
    has_inlined_names
    fold --lines split.rec | grep -E ';blend \([^)]*split.c:[0-9]+\)' >/dev/null
}

@test "code that was moved into anonymous memory keeps its names" {
    need_x86_64
    need_perf_event
    need_attach
    build_sample moved_text
    collect -q ./moved_text | fold >out.folded
    between "$(share out.folded '^moved_text;_start;.*;main;after_move')" 80 100
    ./moved_text moved 3>&- &
    SERVER=$!
    eventually test -e moved
    for engine in perf ptrace; do
        collect -q --engine "$engine" -p "$SERVER" -d 0.4 | fold >out.folded
        between "$(share out.folded '^moved_text;_start;.*;main;after_move')" 60 100
    done
}
