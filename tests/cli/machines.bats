#!/usr/bin/env bats
# Processors and kernels that are not here: fake_pmu.c and a sysfs tree stand in for them.
# bats file_tags=no-sanitizer
load helpers
load collect

setup() { collect_setup; }
teardown() { collect_teardown; }

# machine KIND: makes `there` run a command on such a machine, as an ordinary user.
machine() {
    need_plain_user
    cp "$(compiled cc -D_GNU_SOURCE -shared -fPIC "$BATS_TEST_DIRNAME/fake_pmu.c" -ldl)" fake_pmu.so
    mkdir -p devices
    KIND=$1
}

there() {
    as_user env LD_PRELOAD="$PWD/fake_pmu.so" FAKE_SYSFS="$PWD/devices" FAKE_PMU="$KIND" FAKE_CORE="${CORE:-}" \
        FAKE_ATOM="${ATOM:-}" "$@"
}

# Sets WORK to a command that spends 0.1 s in `first` on the big core, and 0.2 s in `second` on the small one.
hybrid_machine() {
    read -r CORE ATOM _ < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0)))')
    [[ $ATOM ]] || skip "needs two processors"
    machine hybrid
    mkdir -p devices/cpu_{core,atom}/{events,format}
    echo 4 >devices/cpu_core/type
    echo 10 >devices/cpu_atom/type
    echo "$CORE" >devices/cpu_core/cpus
    echo "$ATOM" >devices/cpu_atom/cpus
    echo config:0-7 | tee devices/cpu_{core,atom}/format/event >/dev/null
    WORK=(sh -c "echo first 0.1 | taskset -c $CORE ./acts >&2; echo second 0.2 | taskset -c $ATOM ./acts >&2")
}

@test "a hybrid processor is sampled on both kinds of core" {
    hybrid_machine
    for event in cycles r3c; do
        there collect -e "$event" "${WORK[@]}" | fold >folded
        has_seconds folded first 0.1
        has_seconds folded second 0.2
    done
}

@test "an event of one kind of core is opened on its CPUs, and not scaled up for the others" {
    hybrid_machine
    there collect -e cpu_atom/event=0x3c/ "${WORK[@]}" | fold >folded
    has_seconds folded second 0.2
    [[ $(weight folded ';first') == 0 ]]
    there collect --stat --json -e cpu_core/event=0x3c/ -o report "${WORK[@]}"
    near "$(jq '.counters[0].total' report)" 1.1e8 3e7
}

@test "--stat adds up both kinds of core" {
    hybrid_machine
    there collect --stat --json -e cycles,task-clock -o report "${WORK[@]}"
    near "$(jq '.counters[0].unscaled / .counters[1].total' report)" 1 0.05
    near "$(jq '.counters[0].total / .counters[1].total' report)" 1 0.05
}

@test "the samples of a counter that is shared are scaled up" {
    machine shared
    for rate in -F999 -c1000000; do
        there collect -e cycles "$rate" ./acts <<<'first 0.2' 2>said | fold >folded
        has_seconds folded first 0.4
        grep -E 'cycles had a counter for (49|50|51)% of the time' said
    done
}

@test "a counter that never counts is reported, and the default profile needs none" {
    machine dead
    there collect ./acts <<<'first 0.1' | fold >folded
    has_seconds folded first 0.1
    [[ $(header folded .unit) == nanoseconds ]]
    there collect -e cycles -o rec ./acts <<<'first 0.02' 2>&1 | grep 'cycles opened but never counted'
    there collect --stat --json -e cycles -o report ./acts <<<'first 0.02'
    [[ $(jq -r '.counters[0].status' report) == 'not counted' ]]
}

@test ":p works where guests must be excluded, and where they cannot be" {
    machine amd
    for KIND in amd intel; do
        there collect -e cycles:p ./acts <<<'first 0.1' | fold >folded
        has_seconds folded first 0.1
    done
}

@test "a baseline in cycles compares with a profile in time" {
    printf '%s\n' '# flamepipe {"version":1,"event":"cycles","unit":"cycles","samples":10000,"root":"comm"}' \
        'p;parse 24000000000' 'p;draw 6000000000' >old
    timed() {
        printf '%s\n' "# flamepipe {\"version\":1,\"event\":\"cpu-clock\",\"unit\":\"nanoseconds\",\"samples\":$((8000 + $1)),\
\"period\":1000000,\"root\":\"comm\"}" 'p;parse 8000000000' "p;draw ${1}000000"
    }
    timed 2000 >same
    timed 9000 >slower
    [[ $(render --diff old same --to folded 2>said | grep -v '^#' | xargs) == \
        'p;draw 2000000000 2000000000 p;parse 8000000000 8000000000' ]]
    grep 'old is in cycles, and is compared as 1 ms' said
    run -3 render --diff old slower --fail-over 10 --to json
}

# bats test_tags=test-all
@test "the sources compile with the perf_event.h of Linux 5.10" {
    # What Linux has added since then, by the lines that declare it.
    mkdir linux
    sed -E '/^\s*(build_id|inherit_thread|remove_on_exec|sigtrap|defer_callchain|defer_output) *:/d
        /^\s*__u64\s+(sig_data|config3|config4);/d
        /^(\s*|#define\s+)PERF_(RECORD_MISC_MMAP_BUILD_ID|FORMAT_LOST|SAMPLE_(WEIGHT_STRUCT|WEIGHT_TYPE|(DATA|CODE)_PAGE_SIZE))\b/d
        /^(\s*|#define\s+)PERF_(ATTR_SIZE_VER[7-9]|PMU_TYPE_SHIFT|HW_EVENT_MASK|COUNT_SW_CGROUP_SWITCHES)\b/d
        /^\s*PERF_(RECORD_(AUX_OUTPUT_HW_ID|CALLCHAIN_DEFERRED)|CONTEXT_USER_DEFERRED|SAMPLE_BRANCH_(PRIV_SAVE|COUNTERS))\b/d' \
        /usr/include/linux/perf_event.h >linux/perf_event.h
    cd "$ROOT"
    grep -rlE 'PERF_|attr' collect formats/recording fold/replay --include='*.c' | grep -v ^collect/preload |
        xargs cc -std=gnu11 -D_GNU_SOURCE -fsyntax-only -I "$BATS_TEST_TMPDIR" -I .
}
