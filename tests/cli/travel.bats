#!/usr/bin/env bats
# Recordings that outlive their binaries, and profiles that get their names later.
load helpers
load collect

setup() {
    collect_setup
    build_sample split
}

teardown() {
    collect_teardown
}

# is_named FILE: whether the stacks are whole, and have split's functions and its inlined frame.
is_named() {
    between "$(share "$1" '^[^;]*;_start;.*main;blend;mix_.i.')" 5 25
    between "$(share "$1" '\[truncated\]')" 0 3
}

need_mount_namespace() {
    unshare --mount --map-root-user sh -c 'mount -t tmpfs none /mnt' 2>/dev/null || skip "cannot make a mount namespace"
}

# Leaves ./split stripped, with its debug file in ./debug.
strip_split() {
    mkdir -p debug
    objcopy --only-keep-debug split debug/split.debug
    strip split
}

# in_container COLLECT_OPTION...: records ./split from a file system that ends with it.
in_container() {
    mkdir -p box
    collect "$@" unshare --mount --map-root-user sh -c 'mount -t tmpfs none box && mv split box && exec box/split 0.5'
}

@test "an embedded recording folds to the same bytes without its files, with or without a build-id" {
    for id in sha1 none; do
        build_sample split cc -Wl,--build-id=$id
        collect -q --embed -z -o a.rec ./split 0.3
        fold -q --lines --instructions a.rec >here.folded
        cp acts split
        fold --lines --instructions a.rec >there.folded 2>message
        cmp here.folded there.folded
        run ! grep warning message
        mkdir -p empty
        fold -q --symfs empty a.rec >out.folded
        is_named out.folded
    done
}

@test "saving a recording of another mount namespace without --embed gets one hint" {
    need_mount_namespace
    in_container -o a.rec 2>message
    [[ $(grep -c 'another mount namespace; add --embed' message) == 1 ]]
    build_sample split
    in_container 2>message | cat >/dev/null
    [[ ! -s message ]]
}

@test "each file of --rotate and of --last holds the binaries, once" {
    stage collect -q --embed --rotate 1000 -o part ./acts
    act first 0.1
    cp acts kept
    rm acts
    kill -USR2 "$PID"
    eventually test -e part.0002
    act first 0.1
    curtain
    ends_with 0 "$PID"
    mv kept acts
    stage collect -q --embed --last 100 -o last ./acts
    act first 0.1
    rm acts
    curtain
    ends_with 0 "$PID"
    for file in part.0001 part.0002 last; do
        folds_to "$file" '^acts;_start;.*;main;first'
        [[ -z $(grep -aoP 'role=0\x00key=[0-9a-f]+' "$file" | sort | uniq -d) ]]
    done
}

@test "a deleted program and one in a memfd are embedded unasked, and nothing else is" {
    cp split copy
    # shellcheck disable=SC2016
    collect -q -o deleted.rec bash -c 'exec 8<copy; rm copy; exec /proc/self/fd/8 0.5'
    collect -q -o memfd.rec python3 -c 'import os
fd = os.memfd_create("split"); os.write(fd, open("split", "rb").read()); os.execve(fd, ["split", "0.5"], {})'
    rm split
    for file in deleted.rec memfd.rec; do
        fold -q "$file" | grep -v -e '^python' -e '^bash' -e '^env' >out.folded
        is_named out.folded
        [[ $(grep -ao 'role=[0-9]' "$file") == role=0 ]]
    done
}

@test "a perf map is embedded as it is at the end" {
    need_x86_64
    collect -q --embed -o a.rec python3 -c 'import ctypes, mmap, os
page = mmap.mmap(-1, 4096, flags=mmap.MAP_PRIVATE, prot=7)
page.write(bytes.fromhex("b900000020ffc975fcc3"))  # counts ecx down
start = ctypes.addressof(ctypes.c_char.from_buffer(page))
ctypes.CFUNCTYPE(None)(start)()
print(f"{start:x} 10 count_down", file=open(f"/tmp/perf-{os.getpid()}.map", "w"))
print(os.getpid())' >pid
    rm "/tmp/perf-$(<pid).map"
    folds_to a.rec 'count_down_.j.'
}

@test "--pack adds the binaries and debug files to a recording, and keeps it private" {
    strip_split
    collect -q -z -o a.rec ./split 0.3
    fold -q --debug-dir debug a.rec >here.folded
    fold --pack --debug-dir debug a.rec -o packed.rec
    [[ $(stat -c %a packed.rec) == 600 ]]
    rm -r split debug
    fold -q packed.rec | cmp - here.folded
    is_named here.folded
    fold --pack <packed.rec | cmp - packed.rec
    run -2 fold --pack --lines a.rec
    run -2 fold --pack a.rec packed.rec
    run -1 fold --pack here.folded -o no.rec
    [[ ! -e no.rec ]]
}

@test "--pack takes a paired recording" {
    collect -q --rounds 4 --against './split 0.05' -o a.rec ./split 0.05
    fold -q a.rec >here.folded
    fold -q --pack a.rec -o packed.rec
    rm split
    fold -q packed.rec | cmp - here.folded
}

# bats test_tags=test-all
@test "--pack takes a perf.data, which perf still reads" {
    need_perf
    perf_stacks -e cpu-clock -F 499 --call-graph dwarf -o perf.data ./split 0.3
    fold -q perf.data >here.folded
    fold -q --pack perf.data -o packed.data
    cmp <(perf script -G -i perf.data) <(perf script -G -i packed.data)
    rm split
    fold -q packed.data | cmp - here.folded
    grep -q ';main;blend' here.folded
}

@test "a damaged embedded file is refused with a warning" {
    collect -q -o a.rec ./split 0.1
    fold -q --pack a.rec -o packed.rec
    python3 - "$(readelf -n split | sed -n 's/.*Build ID: //p')" <<'END'
import sys
data = bytearray(open("packed.rec", "rb").read())
data[data.index(b"key=" + sys.argv[1].encode()) + 1000] ^= 0xFF
open("packed.rec", "wb").write(data)
END
    rm split
    run -0 --separate-stderr fold packed.rec
    [[ $stderr == *"1 of the embedded files are damaged"* && $output != *blend* ]]
}
