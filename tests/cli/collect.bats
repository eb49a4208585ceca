#!/usr/bin/env bats
# collect on a program that it starts: the stream, and the program's own life.
# bats file_tags=check
load helpers
load collect

setup() { collect_setup; }
teardown() { collect_teardown; }

@test "samples weigh what the program spent, at the frequency asked" {
    need_perf_event
    collect -F 500 -o rec ./acts <<<'first 0.4 second 0.2'
    fold rec >folded
    has_seconds folded first 0.4
    has_seconds folded second 0.2
    is_whole folded
    near "$(header folded .samples)" 300 75
    [[ $(header folded '.lost // 0') == 0 ]]
    [[ $(header folded .command) == ./acts ]]
}

@test "perf's -g is taken, and stacks still need no frame pointers" {
    need_perf_event
    collect -g ./acts <<<'first 0.2' | fold >folded
    is_whole folded
}

# bats test_tags=test-all
@test "perf reads the stream, unwinds it, and counts the same samples as fold" {
    need_perf_event
    need_perf
    collect ./acts <<<'first 0.2 threads 2 crowd 0.1 children 1' >rec
    perf script -i - <rec >printed
    fold rec >folded
    [[ $(grep -c '^acts ' printed) == "$(fold --samples rec | weight /dev/stdin '^acts;')" ]]
    (($(grep -c ' first+' printed) > 100))
    (($(grep -c ' member+' printed) > 30))
    (($(grep -c ' _start+' printed) > 100))
}

@test "stack copies are cut to what was used" {
    need_perf_event
    env -i "$BUILD/bin/collect" -o rec ./acts <<<'first 0.2'
    fold rec >folded
    between "$(($(stat -c %s rec) / $(header folded .samples)))" 300 16384
}

@test "--call-graph fp follows frame pointers, and dwarf,BYTES limits the copy" {
    need_perf_event
    build_sample split cc -fno-omit-frame-pointer
    collect --call-graph fp -o fp.rec ./split 0.3
    fold fp.rec >folded
    near "$(share folded ';main;blend')" 15 5
    between "$(($(stat -c %s fp.rec) / $(header folded .samples)))" 50 1000
    collect --call-graph dwarf,512 -o short.rec ./split 0.3
    fold short.rec >folded
    between "$(($(stat -c %s short.rec) / $(header folded .samples)))" 512 1500
    # fold completes the recursion only if a sample happened to show `main` before it.
    near "$(share folded '^split;(.truncated.|_start;.*;main);descend;')" 30 5
}

@test "-z writes zstd that holds the same kind of stream" {
    need_perf_event
    need zstd
    collect -z ./acts <<<'first 0.2' >rec.zst
    zstd -dc rec.zst >rec
    (($(stat -c %s rec) > 10 * $(stat -c %s rec.zst)))
    diff <(fold rec) <(fold rec.zst)
    folds_to rec.zst ';first;'
}

@test "a recording is private, also where it replaces a file" {
    umask 000
    collect -o new true
    head -c 1000000 /dev/zero >old
    collect -o old true
    [[ $(stat -c %a new old) == $'600\n600' ]]
    (($(stat -c %s old) < 1000000))
}

@test "the kernel's stacks are there for root" {
    need_kernel_samples
    collect --doctor | grep '^yes  names of kernel'
    collect dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none | fold >folded
    between "$(share folded 'read.*;vfs_read_\[k\]')" 50 100
}

@test "an ordinary user gets whole stacks, and is told how much kernel time is missing" {
    need_perf_event
    need_plain_user
    as_user collect --engine perf ./acts <<<'first 0.3' | fold >folded
    has_seconds folded first 0.3
    is_whole folded
    as_user collect -o rec bash -c './acts <<<"first 0.05"; dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none
        TIMEFORMAT=; LC_ALL=C; times >times.txt'
    fold rec >folded
    spent=$(awk -F '[ ms]' '{ sum += $4 * 60 + $5 } END { printf "%f", sum }' times.txt)
    near "$(header folded .unseen_kernel_ns)" "$spent * 1e9" 3e7
    between "$spent" 0.04 100
}

@test "without locked memory the stack copies shrink, and sampling goes on" {
    # Only root can be a user whose allowance no other test is using.
    need_root
    need_plain_user
    USER_ID=65500 as_user prlimit --memlock=0 collect --engine perf -o rec ./acts <<<'first 0.2'
    between "$(grep -aoE 'stack_bytes=[0-9]+' rec | cut -d = -f 2)" 8192 32768
    folds_to rec ';main;first;'
}

@test "the program keeps its input, and its output goes to standard error only while ours is the stream" {
    echo hello | collect -q cat >rec 2>errors
    [[ $(<errors) == hello && $(head -c 8 rec) == PERFILE2 ]]
    echo hello | collect -q -o /dev/stdout cat 2>errors | cat >rec
    [[ $(<errors) == hello && $(head -c 8 rec) == PERFILE2 ]]
    [[ $(echo hello | collect -q -o rec cat) == hello ]]
}

@test "the program inherits no descriptor, limit, priority or signal setting of collect's" {
    # shellcheck disable=SC2016
    probe='grep -E "^Sig(Blk|Ign)" /proc/self/status; ulimit -Sn; nice; ls /proc/self/fd'
    ulimit -Sn 300
    trap '' HUP
    bash -c "$probe" >plain
    collect --toggle-signal USR1 -o rec bash -c "$probe" >profiled
    diff plain profiled
}

@test "collect asks for short time slices, and the program keeps its own" {
    need_perf_event
    printf '%s\n' 6.12 "$(uname -r)" | sort -VC || skip "a thread chooses its slice from Linux 6.12 on"
    local usual
    usual=$(awk '$1 == "se.slice" { print $3 }' /proc/self/sched) || true
    [[ $usual ]] || skip "the kernel does not show a thread's slice"
    # shellcheck disable=SC2016
    collect -q -o rec sh -c 'grep -h se.slice /proc/$PPID/sched /proc/$$/sched' >slices
    [[ $(awk '{ print $3 }' slices | xargs) == "100000 $usual" ]]
}

@test "collect exits as the program did" {
    run -0 collect -o rec true
    run -42 collect -o rec sh -c 'exit 42'
    # shellcheck disable=SC2016
    run -143 collect -o rec sh -c 'kill -TERM $$'
    run -7 env --ignore-signal=CHLD collect -o rec sh -c 'exit 7'
}

@test "collect does not wait for a daemon, and says that it is recorded no further" {
    need_perf_event
    collect -o rec sh -c '(until [ -e go ]; do sleep 0.02; done; rm go) &' 2>errors 3>&-
    touch go
    eventually test ! -e go
    grep 'sh left processes running' errors
    collect -o rec sh -c 'true & wait' 2>errors
    [[ ! -s errors ]]
}

@test "a program that cannot run gives 127 or 126, and leaves the output as it was" {
    echo precious >old
    run -127 collect -o old ./missing
    [[ $output == *"cannot run ./missing"* && $(<old) == precious ]]
    run -127 collect -o new acts
    [[ $output == *"write ./acts"* && ! -e new ]]
    run -126 collect -o new ./old
    run -125 collect -o no/such/folder touch ran
    [[ ! -e ran ]]
}

@test "wrong usage is exit 2, and runs nothing" {
    local options
    for options in '-F 0' '--call-graph dwarf,1' '--call-graph dwarf,999999' '--call-graph x' '--engine x' '-p x' \
        "-p $$ --cgroup none" '--rotate 1 --last 1' '--toggle-signal KILL' '--toggle-signal USR2 --last 1' '--dump-signal USR1' \
        '-e no-such-event' '-e cycles:z' '-e cs,cs' '-e cs,' '-e cs --engine ptrace' '-c 5 -F 5' '--json' \
        '--stat -z' '--stat -F 5' '--stat --wall' '-e cs --wall'; do
        [[ $options != "-p $$ --cgroup none" ]] || options="-p $$ --cgroup none"
        # shellcheck disable=SC2086
        run -2 collect -o rec $options touch ran
        [[ $output == collect:* && ! -e ran && ! -e rec ]]
    done
    run -2 collect
    run -2 collect --rotate 1 true
}

@test "a recording is not written to a terminal" {
    need script
    run -2 script -qec 'collect true' /dev/null
    [[ $output == *"not written to a terminal"* ]]
}

@test "Ctrl-C at a terminal reaches the program once, and the pipeline still gives the graph" {
    need python3
    cat >terminal.py <<'EOF'
import os, pty, sys
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("env", ["env", "--default-signal=INT", "bash", "-c", "trap : INT; " + sys.argv[1]])
os.write(terminal, b"first 0.3\n")
seen = b""
while b"done" not in seen:
    seen += os.read(terminal, 4096)
os.write(terminal, b"\x03")
os.waitpid(pid, 0)
EOF
    # shellcheck disable=SC2016
    timeout 60 python3 terminal.py 'collect bash -c "trap \"echo >>interrupts\" INT; ./acts; sleep 0.2; exit 5" |
        fold | render >out.svg; echo "${PIPESTATUS[*]}" >statuses'
    [[ $(<statuses) == '5 0 0' && $(wc -l <interrupts) == 1 ]]
    grep -q first out.svg
}

@test "a signal sent to collect alone is passed on, and the stream is finished" {
    stage collect -o rec ./acts
    act first 0.2
    kill -TERM "$PID"
    ends_with 143 "$PID"
    fold rec >folded
    has_seconds folded first 0.2
    between "$(header folded .duration_ns)" 1.5e8 1e11
}

@test "where perf_event is refused, the next engine is used, and one line says so" {
    need_ptrace
    build_sample refuse
    ./refuse perf_event_open collect -o rec ./acts <<<'first 0.3' 2>errors
    [[ $(wc -l <errors) == 1 && $(<errors) == "collect: sampling by ptrace: a seccomp filter"*"enables perf)" ]]
    folds_to rec ';first;'
    # The leak checker of a sanitized build needs ptrace.
    ASAN_OPTIONS=detect_leaks=0 ./refuse perf_event_open,ptrace collect -o rec ./acts <<<'first 0.3' 2>errors
    grep 'sampling by .*timer' errors
    folds_to rec ';first;'
}

@test "an engine or event that was asked for is never replaced" {
    build_sample refuse
    run -125 ./refuse perf_event_open collect --engine perf -o rec touch ran
    [[ $output == *seccomp* ]]
    run -125 ./refuse perf_event_open collect -e page-faults -o rec touch ran
    [[ ! -e ran && ! -e rec ]]
}

# bats test_tags=no-sanitizer
@test "collect needs no library but libc, zstd and libelf" {
    readelf -d "$BUILD/bin/collect" | sed -n 's/.*NEEDED.*\[\(.*\)\.so.*/\1/p' >needed
    grep -x libc needed
    run -1 grep -vxE 'lib(c|m|pthread|zstd|elf)|ld-linux.*' needed
}

@test "--doctor agrees with what collect then does" {
    build_sample refuse
    engine=$(collect --doctor | sed -n 's/.*will use --engine \(.*\)\./\1/p')
    collect -o rec true
    grep -a "engine=$engine" rec >/dev/null
    # The leak checker of a sanitized build needs ptrace.
    ASAN_OPTIONS=detect_leaks=0 run -0 ./refuse perf_event_open,ptrace collect --doctor
    [[ $output == "no   --engine perf"*PERFMON*"no   --engine ptrace"*"will use --engine timer." ]]
}

@test "--doctor gives an ordinary user the command that shows the kernel" {
    need_perf_event
    need_plain_user
    as_user collect --doctor | grep -A 1 '^no   time in the kernel' | grep 'sudo sysctl kernel.perf_event_paranoid=1'
}
