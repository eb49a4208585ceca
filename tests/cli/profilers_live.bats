#!/usr/bin/env bats
# Reading what JFR, jemalloc, heaptrack and flamegraph.pl write, against their own reports.
# bats file_tags=test-all,no-sanitizer
load helpers

setup() {
    common_setup
    PROGRAMS=$DATA/profilers/programs
}

@test "JFR's events, as jfr prints them" {
    need java jfr
    java "-XX:StartFlightRecording=filename=work.jfr,settings=$PROGRAMS/small.jfc" "$PROGRAMS/Work.java"
    jfr print --json --stack-depth 1 work.jfr >events.json
    sum() { jq "[.recording.events[] | select(.type == \"jdk.$1\").values | $2] | add // 0" events.json; }
    [[ $(fold -q --event cpu work.jfr | total -) == $(sum ExecutionSample 1) ]]
    [[ $(fold -q --event alloc work.jfr | total -) == $(sum ObjectAllocationSample .weight) ]]
    near "$(fold -q --event park work.jfr | total -)" "$(sum ThreadPark '.duration[2:-1] | tonumber * 1e9')" 1000
}

@test "jemalloc's sampled profile, as jeprof scales it" {
    need jeprof
    need_library libjemalloc.so.2
    cc -g -pthread "$PROGRAMS/blocks.c" -o blocks
    MALLOC_CONF=prof:true,prof_final:true,lg_prof_sample:13 LD_PRELOAD=libjemalloc.so.2 ./blocks
    fold jeprof.*.heap >out
    jeprof --text --show_bytes blocks jeprof.*.heap >report
    near "$(total out)" "$(awk '/^Total:/ { print $2 }' report)" 10
    near "$(weight out ';main;keep_small ')" "$(awk '$NF == "keep_small" { print $4 }' report)" 2
}

@test "heaptrack's data, as heaptrack_print sums it" {
    need heaptrack heaptrack_print
    cc -g -pthread "$PROGRAMS/blocks.c" -o blocks
    heaptrack -o data ./blocks
    for pair in peak:peak_space allocations:alloc_objects leaked:inuse_space; do
        heaptrack_print --disable-builtin-suppressions --flamegraph-cost-type "${pair%:*}" -F theirs data.* >/dev/null
        [[ $(fold -q --event "${pair#*:}" data.* | total -) == $(total theirs) ]]
    done
}
