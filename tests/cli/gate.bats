#!/usr/bin/env bats
# The gate never passes by accident, and its verdicts can be used.
load helpers
load verdicts

setup() { common_setup; }
teardown() { common_teardown; }

# gate STATUS OPTION...: leaves the messages in $output, and the JSON in out.json.
gate() {
    run "-$1" render -o out.json "${@:2}"
}

is() {
    jq -e "$1" out.json
}

@test "paired rounds find 3% under a drift of 40%, and report what the kernel counted" {
    paired slower together 3000 3300
    gate 3 --fail-over 1 slower
    [[ $output == *"8 rounds, run together; CPU time"*"regressed: parse"*"+3.0% of the total"*"peak memory grew from 20.0 MiB to 30.0 MiB"* ]]
    is '.pairing == "together" and .resources.cpu_ns.exceeded and .resources.elapsed_ns == null'
    paired same together 3000 3000
    gate 0 --fail-over 1 --require-verdict same
    is '.verdict == "unchanged"'
    paired brief together 3000 3000 0.02
    gate 0 --fail-over 3 --require-verdict brief
    JITTER=30 paired noisy together 3000 3000
    gate 3 --fail-over 1 --require-verdict noisy
    [[ $output == *"inconclusive: too much noise to rule out a growth of 1%; the total is at"*rounds ]]
    sed -E 's/"cpu_ns":([0-9]+)/&,"instructions":\1/' slower >counted
    gate 0 counted
    near "$(jq .resources.instructions.change_percent out.json)" 3 0.1
}

@test "two paired runs that both leak nothing are unchanged" {
    for side in before after; do
        echo "# flamepipe-run {\"side\":\"$side\",\"round\":1,\"rounds\":1,\"pairing\":\"together\",\"version\":1,\"unit\":\"bytes\",\"complete\":true}"
    done >clean
    gate 0 --fail-over 1 clean
    is '.verdict == "unchanged"'
    render -q clean >clean.svg
    sed 's/,"complete":true//' clean >empty
    gate 1 empty
}

@test "a run that ended differently from its baseline is an error, and so is a crash of both" {
    timed whole '"ended":"exit 0"' 'p;main;work 2000'
    timed half '"ended":"signal 11"' 'p;main;work 1000'
    gate 1 -q --fail-over 5 --diff whole half
    [[ $output == *"ended differently"*"exit 0 before"*"signal 11 after"* ]]
    gate 1 --fail-over 5 --diff half half
    [[ $output == *crashed* ]]
    paired pair together 3000 3000
    sed -i '/"after","round":5/s/exit 0/exit 1/' pair
    gate 1 --fail-over 5 pair
}

@test "time in the kernel counts, however few samples there are" {
    for ms in 300 1020; do
        printf '%s\n' 'dd;main 6000000' "dd;[kernel] ${ms}000000" \
            '# flamepipe {"version":1,"event":"cpu-clock","unit":"nanoseconds","root":"comm","samples":6,"sampled_ns":6000000}' >$ms
    done
    gate 3 --fail-over 5 --diff 300 1020
    is '.gate.findings[0].function == "[kernel]"'
}

@test "lost samples are no gain, and too many are an error" {
    timed whole '' 'p;main;work 2000' 'p;main;rest 2000'
    timed some '"lost":200' 'p;main;work 1900' 'p;main;rest 1900'
    gate 0 --fail-over 1 --noise off --diff whole some
    is '.verdict == "unchanged"'
    timed half '"lost":2000' 'p;main;work 1000' 'p;main;rest 1000'
    gate 1 -q --fail-over 5 --diff whole half
    [[ $output == *"50% of a run's samples were lost"* ]]
}

@test "elapsed time is said when it moved, and --fail-over-elapsed gates it or refuses" {
    timed busy '"elapsed_ns":1000000000' 'p;main 1000'
    timed sleepy '"elapsed_ns":3900000000' 'p;main 1000'
    gate 0 --fail-over 5 --diff busy sleepy
    [[ $output == *"elapsed time grew from 1.00 s to 3.90 s"* ]]
    gate 3 --fail-over-elapsed 10 --diff busy sleepy
    gate 0 --fail-over-elapsed 300 --diff busy sleepy
    timed bare '' 'p;main 1000'
    gate 1 --fail-over-elapsed 10 --diff bare sleepy
    paired pair together 3000 3300
    gate 1 --fail-over-elapsed 1 pair
    [[ $output == *--in-turn* ]]
    paired pair in-turn 3000 3300
    gate 3 --fail-over-elapsed 1 pair
}

@test "several runs are lists or folders, and a side of two programs is warned of" {
    for n in 1 2 3; do
        timed old/old-$n.folded '' "p;main;work 100$n"
        timed new/new-$n.folded '' "p;main;work 150$n"
    done
    gate 3 --before old/* --after new/* --fail-over 5
    is '.before.runs == 3 and .after.runs == 3'
    mv out.json lists.json
    gate 3 --diff old new --fail-over 5
    cmp out.json lists.json
    run render -q --fail-over 5 --diff old/* new/* -o out.json
    [[ $output == *"seem to be of two programs"*"--before FILE... --after FILE..."* ]]
    timed a '"command":"./gzip x"' 'p;main 1000'
    timed b '"command":"./xz x"' 'p;main 1000'
    gate 0 --before a b --after a
    [[ $output == *"a and b seem to be of two programs"* ]]
    gate 2 --before a b
}

@test "a budget that matches nothing is said under -q, and --require-verdict fails what is inconclusive" {
    timed few '' 'p;main;a 30' 'p;main;b 20'
    gate 0 -q --budget nosuch=5 few
    [[ $output == *"'nosuch' matches nothing"* ]]
    gate 0 --fail-over 5 --diff few few
    gate 3 --fail-over 5 --require-verdict --diff few few
    [[ $output == *inconclusive* ]]
    gate 2 --require-verdict few
}

@test "two names of one program are matched though named threads outweigh them" {
    for name in old new; do
        timed $name "\"command\":\"./$name\"" "$name;main;pthread_join 1000" 'reader;run 1000' 'writer;run 1000'
    done
    gate 0 --fail-over 5 --diff old new
    is '.verdict == "unchanged"'
}

@test "a fall from 6.24 s to 33 ms in a few long waits is an improvement" {
    for ms in 6240 33; do
        printf '%s\n' "p;main;wait ${ms}000000" '# flamepipe {"version":1,"event":"off-cpu","unit":"nanoseconds","samples":3}' >$ms
    done
    gate 0 --fail-over 5 --diff 6240 33
    is '.verdict == "improved"'
}

# bats test_tags=no-sanitizer
@test "two snapshots of one heap show what grew" {
    cat >grow.c <<'END'
#include <stdlib.h>
void *volatile kept;
__attribute__((noinline)) static void fill_cache(void) { kept = malloc(4 << 20); }
int main(void) { kept = malloc(64 << 20); fill_cache(); }
END
    cc -O1 -g grow.c -o grow
    collect -q --heap -o heap.rec ./grow
    fold -q --event inuse_space heap.rec >late
    grep -v fill_cache late >early
    gate 0 --diff early late
    [[ $output == *"snapshots of one heap"*"regressed: fill_cache"* && $output != *interval* ]]
}

@test "the user's function comes first, with its line, and the library's second" {
    for ms in 300 1500; do
        timed $ms '' 'p;main (a.c:3);eval (a.c:20) 2000' "p;main (a.c:4);label (src/a.c:9);snprintf;__vfprintf_internal $ms" \
            'p;main (a.c:4);label (src/a.c:8) 50'
    done
    gate 3 --fail-over 5 --diff 300 1500
    [[ $output == *"regressed: label (a.c:9), calling snprintf: __vfprintf_internal grew"* ]]
    is '.gate.findings[0] | .user_function == "label" and .file == "src/a.c" and .line == 9 and .library_function == "snprintf"'
    sed -i 's/snprintf;__vfprintf_internal/deflate;[libz.so.1+0x5d80]/' 300 1500
    gate 3 --fail-over 5 --diff 300 1500
    [[ $output == *"regressed: label (a.c:9), calling deflate: [libz.so.1+0x5d80] grew"* ]]
    sed -i 's/ ([^)]*)//g' 300 1500
    gate 3 --fail-over 5 --diff 300 1500
    [[ $output == *"regressed: [libz.so.1+0x5d80] (under deflate, called from label) grew"* ]]
}

@test "long template names are short in a verdict, a summary and top, and whole in JSON" {
    name="app::Table<$(printf 'std::pair<int,long>,%.0s' {1..100})int>::insert"
    timed old/t.folded '' 'p;main;eval 2000' "p;main;$name 300"
    timed new/t.folded '' 'p;main;eval 2000' "p;main;$name 1500"
    gate 3 --fail-over 5 --diff old new
    [[ $output == *"regressed: app::Table::insert (called from main) grew"* ]]
    is '.gate.findings[0].function | length > 2000'
    render --to top new/t.folded | grep ' app::Table::insert$'
    render -q --to top --diff old new | grep ' app::Table::insert$'
    render -q --report site --diff old new
    grep '.app::Table::insert. +' site/summary.md
}

@test "one run a side does not fail on what identical runs do too, and several runs do" {
    # runs NAME FILL PRINTF IRQ: two runs, in the folder NAME
    runs() {
        for n in 1 2; do
            timed "$1/$n" '"elapsed_ns":2000000000' "p;main;parse $2" "p;main;sort $2" "p;main;write;snprintf;__vfprintf_internal $2" \
                "p;main;write;snprintf;_IO_old_init $3" "p;main;sort;asm_sysvec_call_function;handle_softirqs $4"
        done
    }
    runs usual 700 7 1
    runs unaligned 700 90 1
    runs interrupted 700 7 90
    runs loaded 980 10 1
    runs doubled 1400 14 1
    for chance in unaligned interrupted loaded; do
        gate 0 --fail-over 1 --diff usual/1 $chance/1
        [[ $output == *"inconclusive: "*", but "*"collect --against"* ]]
        gate 3 --fail-over 1 --diff usual/1 $chance/1 --drift 5
        gate 3 --fail-over 1 --diff usual $chance
        gate 0 --diff $chance/1 usual/1
        is '.verdict != "improved"'
    done
    gate 3 --fail-over 1 --diff usual/1 doubled/1
}

# bats test_tags=no-sanitizer
@test "a real program that crashes, sleeps or works in the kernel does not pass, for an ordinary user" {
    need_perf_event
    enter_user_dir
    record() { as_user collect -q "${@:2}" | fold -q >"$1"; }
    record small dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none
    record large dd if=/dev/zero of=/dev/null bs=1M count=20000 status=none
    gate 3 --fail-over 5 --diff small large
    # shellcheck disable=SC2016 # the inner shell's
    work='i=0; while [ $((i += 1)) -lt 20000 ]; do :; done'
    record whole sh -c "$work"
    record crashed sh -c "ulimit -c 0; $work; kill -SEGV \$\$" || true
    gate 1 --fail-over 5 --diff whole crashed
    [[ $output == *"ended differently"* ]]
    record sleepy sh -c "$work; sleep 0.5"
    gate 0 --diff whole sleepy
    is '.resources.elapsed_ns.after > 5e8'
}
