#!/usr/bin/env bats
# render --to waits and --to sched, collect --wakers, and the fields of tracepoints.

# shellcheck disable=SC2094 # a file is named after the report that it holds
load helpers
load threads

setup() {
    threads_setup
}

teardown() {
    threads_teardown
    [[ -z ${CGROUP:-} ]] || eventually rmdir "$CGROUP"
}

# cell FILE REGEX COLUMN: a column of the first row that matches, without its "~", and in seconds if it is a time.
cell() {
    PATTERN=$2 awk -v column="$3" '$0 ~ ENVIRON["PATTERN"] {
        text = $column; sub(/^~/, "", text)
        printf "%.9f\n", text * (text ~ /ms$/ ? 1e-3 : text ~ /ns$/ ? 1e-9 : text ~ /µs$/ ? 1e-6 : 1); exit }' "$1"
}

# timeline EVENT PERIOD STEPS [RESOLUTION]: one thread that waits in f. Each step is GAP:WEIGHT:LENGTH:SAMPLES, in ms.
timeline() {
    python3 - "$@" <<'PYTHON'
import json, sys, zlib
event, period, steps, resolution = (sys.argv[1:] + ["0"])[:4]
rows = [[int(field) for field in step.split(":")] for step in steps.split(",")]
text = ",".join(f"{gap}000000:{weight}000000:{length}000000:{samples}" for gap, weight, length, samples in rows)
thread = {"pid": 7, "tid": 7, "name": "prog", "state": "waiting", "steps": text}
line = {"threads": [thread], "resolution_ns": int(resolution), "check": zlib.crc32(f"0/{resolution} 7/7 {text}".encode())}
print("# flamepipe", json.dumps({"version": 1, "event": event, "unit": "nanoseconds", "period": int(period)}))
print("prog;f;[wait: read]", sum(row[1] for row in rows) * 10**6)
print("# flamepipe-at prog;f;[wait: read]", json.dumps(line, separators=(",", ":")))
PYTHON
}

row_of_f() {
    awk '/prog;f/ { print $1, $2, $3, $4, $5 }'
}

@test "waits joins the parts of a long wait, and not two waits in a row" {
    timeline off-cpu 0 0:10:10:1,10:250:250:1,250:150:150:0,200:30:30:1 | render --to waits >out
    [[ $(row_of_f <out) == "3 440ms 30.0ms 400ms 0.010" ]]
    run ! grep '~' out
    timeline wall-clock 10000000 0:10:10:1,11:10:10:1,10:250:250:25,250:10:10:1,11:10:10:1 | render --to waits >out
    [[ $(row_of_f <out) == "~3 ~290ms ~10.0ms ~270ms ~0.011" ]]
    grep -q '^~ Sampled every 10.0 ms' out
}

@test "waits gives no length as exact once the timeline is coarse" {
    timeline off-cpu 0 0:6:7:3,100:50:50:1 8000000 | render --to waits >out
    [[ $(row_of_f <out) == "~4 56.0ms ~2.00ms ~50.0ms ~0.100" ]]
    grep -q 'coarse: waits within 8.00 ms' out
}

@test "the reports say what to record, and refuse what they cannot heed" {
    run -1 render --to waits "$ROOT/tests/data/text/timeline-1.folded" --ignore wait
    [[ $output == *"no waits of a known length"* ]]
    run -1 render --to sched "$ROOT/tests/data/text/timeline-1.folded"
    [[ $output == *"says nothing of the scheduler"* ]]
    run -2 render --to sched --time 0,1 "$ROOT/tests/data/text/timeline-1.folded"
    [[ $output == *"give --time to fold"* ]]
    run -2 render --to sched --focus main "$ROOT/tests/data/text/timeline-1.folded"
    run -2 fold --frame-field fd "$ROOT/tests/data/text/timeline-1.folded"
    run -2 fold --weight-field ret "$ROOT/tests/data/recordings/version1.rec"
    [[ $output == *"has no fields"* ]]
}

# The recording is made by hand in schedule_recording.py, which shows the sums.
@test "sched works out each figure from switches, wakings and the kernel's sums" {
    python3 "$ROOT/tests/cli/schedule_recording.py" >made.rec
    cmp made.rec "$ROOT/tests/data/recordings/schedule1.rec"
    fold -q --timeline made.rec >folded
    fold -q folded | render --to sched | tr -s ' ' | sed 's/^ //' >out
    grep -x '69.0ms 3 3 17.0ms 5.67ms 9.00ms 9.00ms 0.041 7 timed' out
    grep -x '25.0ms 4 3 10.0ms 3.33ms ~4.00ms ~4.00ms ~0.026 8 summed' out
    grep '^~ 2 waits share a sum' out
    [[ $(render -q --to sched --thread timed folded | grep -c -e timed -e summed) == 1 ]]
    fold -q --timeline --time 0.015,0.030 made.rec | render --to sched | tr -s ' ' | sed 's/^ //' >out
    grep -x '12.0ms 1 2 8.00ms 4.00ms 5.00ms 5.00ms 0.010 7 timed' out
}

# The program reads its sums just before it ends, and collect may not get to read them again.
check_sums() {
    local tid run queued count
    render --to sched folded >sched
    while read -r _ tid run queued count; do
        between "$(cell sched " $tid  " 3)" "$((count * 2 / 3 - 3))" "$((count + 8))"
        between "$(cell sched " $tid  " 4)" "$(awk "BEGIN { print $queued * 0.6 - 0.05 }")" "$(awk "BEGIN { print $queued * 1.1 + 0.1 }")"
        between "$(cell sched " $tid  " 1)" "$(awk "BEGIN { print $run * 0.6 - 0.01 }")" "$(awk "BEGIN { print $run * 1.5 + 0.1 }")"
    done < <(grep ^thread log)
    [[ $(grep -c -e ' worker$' -e ' janitor$' sched) == 8 ]]
}

# stretches FOLDED FRAME: the start and length of each stretch of time in which some stack has that frame.
stretches() {
    python3 - "$@" <<'PYTHON'
import json, sys
spans = []
for line in open(sys.argv[1]):
    stack, marker, rest = line.rpartition(' {"threads":[')
    for thread in json.loads(marker + rest)["threads"] if marker and sys.argv[2] in stack else []:
        fields, time = [0, 0, 0, 1], 0
        for step in thread["steps"].split(","):
            fields[: step.count(":") + 1] = map(int, step.split(":"))
            time += fields[0]
            spans.append([time / 1e9, (time + fields[2]) / 1e9])
joined = []
for start, end in sorted(spans):
    if joined and start < joined[-1][1] + 0.15:
        joined[-1][1] = max(joined[-1][1], end)
    else:
        joined.append([start, end])
for start, end in joined:
    print(f"{start:.4f} {end - start:.4f}")
PYTHON
}

check_holders() {
    render --to waits folded >waits
    grep -A3 ' worker;.*;lock_cache;' waits >lock
    grep -q '\[held by\];janitor;.*;keep_house;compact_cache' lock
    grep -q '\[held by\];worker;.*;fetch_from_origin;.*\[wait: sleep\]' lock
    run ! grep -E '^worker;.*;read_request;.*\[held by\]' folded
    # The main thread waits for each of the others in turn, from the start to the end.
    between "$(cell waits ';main;.*\[wait: futex\]' 4)" 1.5 60
}

@test "an ordinary user finds the stall's time, length and function, and the convoy, in one recording" {
    need_as_user perf_event
    build_sample convoy
    as_user collect --wall --wakers ./convoy 2 2>log | fold -q --timeline >folded
    check_holders
    check_sums
    stretches folded ';compact_cache' >found
    grep ^stall log | paste - found >both
    [[ $(wc -l <found) == 2 ]]
    # The program's clock starts in main, a little after the recording's.
    while read -r _ start length found_start found_length; do
        near "$found_start" "$start" 0.12
        near "$found_length" "$length" 0.12
    done <both
    near "$(cell lock lock_cache 4)" "$(awk '/^waited/ && $3 > most { most = $3 } END { print most }' log)" 0.12
}

@test "the holder of a mutex is found without perf_event too" {
    need_as_user ptrace
    build_sample convoy
    without_perf collect --wakers ./convoy 2 2>log | fold -q --timeline >folded
    grep -q 'holders of mutexes in place of wakers' log
    [[ $(header folded .event) == off-cpu && $(weight folded '^[^[]*$') == 0 ]]
    check_holders
}

@test "the waker's stack stands on the sleeper's, with kernel frames, and timed waits are exact" {
    need_tracefs
    need_kernel_samples
    build_sample convoy
    collect --wakers ./convoy 2 2>log | fold -q --timeline >folded
    grep -q '^worker;.*;lock_cache;.*_\[k\];\[wait: futex\];\[woken by\];janitor;.*;keep_house;.*try_to_wake_up_\[k\]' folded
    grep -q '^worker;.*;read_request;.*;\[wait: sleep\];\[woken by\];\[interrupt or other process\] ' folded
    run ! grep '^worker;.*;read_request;.*\[woken by\];worker' folded
    render --to waits --hide '_\[k\]$' folded >waits
    run ! grep '~' waits
    near "$(cell waits ' worker;.*lock_cache' 4)" "$(awk '/^waited/ && $3 > most { most = $3 } END { print most }' log)" 0.05
    check_sums
}

# bats test_tags=test-all
@test "sched agrees with perf sched latency on perf's own recording" {
    need_perf
    need_tracefs
    build_sample convoy
    mount=$(findmnt -nfo TARGET -t cgroup -O perf_event || findmnt -nfo TARGET -t cgroup2) || skip "no cgroups"
    name=flamepipe-test-$$
    mkdir "$mount/$name" || skip "a cgroup cannot be made here"
    CGROUP=$mount/$name
    # These are the events of `perf sched record`, but that some versions of perf do not read sched_waking.
    # shellcheck disable=SC2016
    perf record -q -N --no-bpf-event -a -R -c 1 -o perf.data -e sched:sched_switch,sched:sched_stat_runtime \
        -e sched:sched_wakeup,sched:sched_wakeup_new -G "$name" -- \
        sh -c 'echo $$ >"$0/cgroup.procs"; exec ./convoy 1 2>log' "$CGROUP"
    perf sched latency -p >theirs
    fold -q --timeline perf.data | render --to sched --nodecount 0 >ours
    perf script -F trace >events 2>/dev/null
    awk '$1 ~ /^(worker|janitor):/ { sub(/.*:/, "", $1); print $1, $3 / 1e3, $6, $9 / 1e3, $13 / 1e3 }' theirs >rows
    [[ -s rows ]]
    while read -r tid run count mean most; do
        near "$(cell ours " $tid  " 1)" "$run" "$run * 0.05 + 2e-6"
        # Some versions of perf take a preemption inside the kernel, R+, for a sleep.
        between "$(cell ours " $tid  " 3)" "$count" "$((count + $(grep -c "prev_pid=$tid .*=R+" events || true)))"
        [[ $(cell ours " $tid  " 3) == "$count".* ]] || continue
        near "$(cell ours " $tid  " 5)" "$mean" "$mean * 0.05 + 2e-6"
        near "$(cell ours " $tid  " 7)" "$most" "$most * 0.05 + 2e-6"
    done <rows
}

@test "a tracepoint's field is the weight, or a frame" {
    need_tracefs
    need_kernel_samples
    collect -q -o rec -e syscalls:sys_exit_write,syscalls:sys_enter_write,sched:sched_process_exec \
        sh -c 'dd if=/dev/zero of=/dev/null bs=1000 count=7 status=none; dd if=/dev/zero of=/dev/full bs=5 count=1 2>&-; true'
    fold --weight-field ret rec >out 2>said
    [[ $(total out) == 7000 && $(header out .unit) == ret ]]
    grep -q 'ret is negative in' said
    fold -q --event syscalls:sys_enter_write --frame-field count rec >out
    [[ $(weight out ';\[count=1000\] ') == 7 && $(weight out ';\[count=5\] ') == 1 ]]
    fold -q --event sched:sched_process_exec --frame-field filename rec >out
    [[ $(weight out ';\[filename=/.*/dd\] ') == 2 ]]
    run -2 fold --weight-field bytes rec
    [[ $output == *"choose one of: __syscall_nr, ret"* ]]
    run -2 fold --event sched:sched_process_exec --weight-field filename rec
}
