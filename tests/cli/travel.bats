#!/usr/bin/env bats
# Recordings that outlive their binaries, and profiles that get their names later.
# shellcheck disable=SC2154 # bats sets stderr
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

# A debug file has no names for the PLT.
frames_of_split() {
    grep -oP '[^;]*@split\+[^; ]*' "$1" | grep -v -e @plt -e '^\[split' | sort -u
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

@test "a stripped program from a destroyed mount namespace has whole stacks, and its names come later" {
    need_mount_namespace
    strip_split
    in_container --embed -o a.rec 2>message
    [[ ! -s message && ! -e split && ! -e box/split ]]
    fold -q --instructions a.rec >shared.folded
    unshare --mount --map-root-user sh -c '! [ -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug
        mount --bind /dev/null /proc/kallsyms; exec fold -q --instructions a.rec' | cmp - shared.folded
    between "$(share shared.folded '\[truncated\]')" 0 3
    run ! grep blend shared.folded
    fold -q --instructions --lines --debug-dir debug a.rec | grep -v '^# ' >direct
    fold -q --lines --debug-dir debug shared.folded | grep -v '^# ' >later
    grep -q ';blend ([^;]*split.c:[0-9]*) [^;]*;mix (' later
    diff <(frames_of_split direct) <(frames_of_split later)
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
    fold --pack <packed.rec >again.rec
    cmp again.rec packed.rec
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

# function_weights FILE: the weight under each of split's functions.
function_weights() {
    for name in main blend descend worker child compare; do weight "$1" ";${name}[.; ]"; done
}

# check_late_names LINKER_FLAG...: by the debug file alone, from text and from the recording.
check_late_names() {
    build_sample split cc "$@"
    cp split whole
    strip_split
    collect -q -o a.rec ./split 0.2
    fold -q --binary whole a.rec >truth.folded
    fold -q --binary whole --lines --instructions a.rec >exact.folded
    fold -q a.rec >plain.folded
    fold -q --instructions a.rec >offsets.folded
    rm split
    fold --debug-dir debug plain.folded >named.folded 2>message
    grep -q 'gains functions only; .* --instructions' message
    grep -q ';main;blend ' named.folded
    [[ $(function_weights named.folded) == "$(function_weights truth.folded)" ]]
    fold -q --debug-dir debug --lines offsets.folded >later.folded
    leaves_in_blend exact.folded
    diff <(leaves_in_blend exact.folded) <(leaves_in_blend later.folded)
    fold -q --debug-dir debug --lines --instructions a.rec >orphan.folded
    diff <(leaves_in_blend exact.folded) <(leaves_in_blend orphan.folded)
}

leaves_in_blend() {
    grep -oP ';blend \([^;]*(;[^;]*_\[i\])+(?= \d+$)' "$1" | sort -u | grep .
}

@test "a debug file alone names folded text, and a recording whose binary is gone" {
    check_late_names
    check_late_names -no-pie
}

# bats test_tags=test-all,no-sanitizer
@test "a debug file alone is placed rightly for other layouts and linkers" {
    check_late_names -Wl,-z,noseparate-code
    check_late_names -fuse-ld=gold
    need ld.lld
    check_late_names -fuse-ld=lld
}

@test "another build's debug file names nothing, nor do two builds in one profile, and fold says so" {
    strip_split
    collect -q ./split 0.1 | fold -q >first.folded
    build_sample split cc -O1
    strip_split
    collect -q ./split 0.1 | fold -q >second.folded
    run -0 --separate-stderr fold --debug-dir debug first.folded
    [[ $stderr == *"gains no names: no symbols were found for $PWD/split"* && $output == "$(<first.folded)" ]]
    fold first.folded second.folded >both.folded
    run -0 --separate-stderr fold --debug-dir debug both.folded
    [[ $stderr == *"several builds of split"* && $output != *blend* ]]
}

# bats test_tags=test-all
@test "folded text is named from a debuginfod server" {
    need_library libdebuginfod.so.1
    strip_split
    collect -q ./split 0.3 | fold -q --instructions >shared.folded
    folder=served/buildid/$(readelf -n split | sed -n 's/.*Build ID: //p')
    mkdir -p "$folder"
    mv debug/split.debug "$folder/debuginfo"
    rm split
    background python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >server.out 2>requests
    eventually grep -q ' port ' server.out
    DEBUGINFOD_URLS=http://127.0.0.1:$(sed -n 's/.* port \([0-9]*\) .*/\1/p' server.out)
    export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy=127.0.0.1
    fold -q --debuginfod shared.folded | sed 's/ @[^;_]*+0x[0-9a-f]*//g' | grep ';main.*;blend;mix_.i.'
}

@test "an option that does nothing for the input is warned of" {
    echo 'a;b 1' >in.folded
    for option in --lines --instructions --no-demangle --no-comm --kernel --jit --all --addrs --inline --srcline \
        --context --kallsyms=split; do
        run -0 --separate-stderr fold "$option" in.folded
        [[ $stderr == *"${option%=*} has no effect"* && $output == 'a;b 1' ]]
    done
    printf 'prog 1 1.0: 1 cycles:\n\t1234 main+0x4 (/bin/prog)\n\n' >script.txt
    for option in --debug-dir=. --symfs=. --binary=split; do
        run -0 --separate-stderr fold "$option" in.folded
        [[ $stderr == *"gains no names"* ]]
        run -0 --separate-stderr fold "$option" script.txt
        [[ $stderr == *"${option%=*} has no effect"* ]]
    done
    run -0 --separate-stderr fold --binary split "$DATA/recordings/embedded1.rec"
    [[ $stderr == *"--binary has no effect"* ]]
}

@test "stored recordings with embedded files, and stored text without names, keep opening" {
    fold -q --plain "$DATA/recordings/embedded1.rec" | grep '^nested;_start;outer;inner '
    fold -q --plain "$DATA/recordings/packed1.data" | grep '^nested;_start;outer;inner '
    fold -q --debug-dir "$DATA/recordings" "$DATA/recordings/unnamed1.folded" | grep '^nested;_start;outer;inner '
}

# bats test_tags=test-all,no-sanitizer
@test "make static gives a collect that works in a root folder with no library" {
    need_root
    need_mount_namespace
    need_static_libc
    make -s -C "$ROOT" BUILD="$BUILD" static
    mkdir -p root/proc root/dev root/sys
    cp "$BUILD/static/collect" root
    build_sample split cc -static
    mv split root
    # shellcheck disable=SC2016
    unshare --mount sh -c 'for folder in proc dev sys; do mount --rbind /$folder root/$folder; done
        exec chroot root /collect -q --embed /split 0.3' >a.rec
    fold -q a.rec >out.folded
    is_named out.folded
    build_sample split
    root/collect -q --heap --heap-rate 1 ./split 0.01 | fold -q | grep ';main'
}
