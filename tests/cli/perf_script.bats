#!/usr/bin/env bats
# The text of perf script: the flags of the stackcollapse scripts, and what the real perf prints.
# bats file_tags=check
load helpers

COMMANDS=(a '# x' 'pool 12' dead 'x 1.5: y:' '[7]' 'db: sync' 'fifteen chars !' 'a (b)' 'fourteen chars')

setup() {
    common_setup
    CASES=$DATA/text/cases
}

# record FILE FLAG...: a recording of a program that goes through COMMANDS.
record() {
    need_perf
    need c++
    [[ -e $BATS_FILE_TMPDIR/names ]] || c++ -O0 -g -pthread "$DATA/text/names.cpp" -o "$BATS_FILE_TMPDIR/names"
    perf_stacks -F 499 -o "$1" "${@:2}" "$BATS_FILE_TMPDIR/names" "${COMMANDS[@]}"
}

@test "--pid, --tid, --no-comm and --comm choose the first frame" {
    input=$CASES/perf-pid-tid-cpu-columns-no-period/input
    [[ $(fold -q --pid --comm 'tax worker' "$input") == "tax_worker-3104100;run_job;add_tax 1" ]]
    [[ $(fold -q --no-comm --comm tax_worker "$input") == "run_job;add_tax 1" ]]
    [[ $(fold --tid "$CASES/perf-no-callchain/input" | head -1) == "shop-?/4100;[libcart.so] 2004008" ]]
}

@test "--addrs, --srcline, --lines, --no-inline and --skip-after" {
    input=$CASES/perf-fields-srcline/input
    fold --addrs "$CASES/perf-no-callchain/input" | grep -Fx 'shop;[libcart.so <55d0c0a01836>] 2004008'
    [[ $(fold --srcline "$input") == "shop;main:shop.c:21;total:cart.c:18;add_line:cart.c:17 2004008
shop;main:shop.c:23;memcpy:libc.so.6 2004008" ]]
    fold --lines "$input" | grep -Fx 'shop;main (shop.c:23);memcpy 2004008'
    [[ $(fold --no-inline "$input") == $'shop;main;memcpy 2004008\nshop;main;total 2004008' ]]
    [[ $(fold --skip-after total "$input") == $'shop;main;memcpy 2004008\ntotal;add_line 2004008' ]]
}

@test "--header keeps the event, the unit and the count" {
    fold --header "$CASES/perf-crlf/input" >out
    [[ $(header out '[.event, .unit, .samples, .period, .root] | join(" ")') == "cpu-clock nanoseconds 3 2004008 comm" ]]
}

@test "--time and --order time follow the samples' times" {
    [[ $(fold -q --time 0.001,0.003 "$CASES/perf-crlf/input") == "shop;main;add_tax 2004008" ]]
    [[ $(fold --order time "$CASES/perf-crlf/input" | grep -o 'weigh\|add_tax' | xargs) == "weigh add_tax weigh" ]]
    run -1 fold --time 0,1 <<<$'shop  4100 cycles: \n\t            1100 weigh (/usr/bin/shop)'
    [[ $output == *"-F +time"* ]]
}

@test "events are never added, and those left out are named" {
    input=$CASES/perf-event-filter-two-tracepoints/input
    [[ $(fold "$input" 2>errors) == "shop;main;load_prices;read 3" ]]
    grep -F 'syscalls:sys_enter_write (2 samples)' errors
    run -1 fold --event cycles "$input"
    [[ $output == *"sys_enter_read (3 samples)"* ]]
    [[ $(fold --event cycles "$CASES/perf-modules-of-every-kind/input" | wc -l) == 2 ]]
}

@test "a sample that is cut short is left out with a warning, and lost records are counted" {
    head -c -12 "$CASES/perf-no-final-blank-line/input" | fold >out 2>errors
    [[ $(cat out) == "shop;main;total;add_line 2004008" ]]
    grep 'cut short in line 8' errors
    cat <(echo 'shop  4100   812.1: PERF_RECORD_LOST lost 17') "$CASES/perf-crlf/input" | fold --header >out 2>errors
    [[ $(header out .lost) == 17 ]]
    grep 'lost 17' errors
}

# bats test_tags=test-all
@test "live: every command name and C++ name comes through, with perf's own total" {
    record perf.data -e cpu-clock -g
    perf script -i perf.data | fold >out 2>errors
    [[ ! -s errors ]]
    for command in "${COMMANDS[@]}"; do
        grep -F "main;price;Rule<void (int)>::operator<;Rule<void (int)>::operator();(anonymous namespace)::work " out |
            cut -d ';' -f 1 | grep -Fx "${command// /_}"
    done
    [[ $(total out) == "$(perf script -i perf.data -F period | awk '{ sum += $1 } END { print sum }')" ]]
    perf script -i perf.data --no-demangle | fold | cmp - out
}

# bats test_tags=test-all
@test "live: any set of fields gives the same stacks, with call chains and without" {
    record chains.data -e cpu-clock -g -d --sample-cpu
    record flat.data -e cpu-clock -d --sample-cpu
    for file in chains.data flat.data; do
        perf script -i "$file" -F comm,tid,time,event,ip,sym,dso | fold | grep "::work [0-9]*$" >expected
        for fields in ip,sym comm,ip,sym comm,pid,ip,sym,symoff comm,period,ip,sym,dso tid,ip,sym time,ip,sym \
            comm,event,ip,sym comm,cpu,ip,sym,dso period,event,ip,sym comm,time,misc,ip,sym comm,pid,tid,event,ip,sym,insn \
            +pid,+misc +addr,+data_src -dso,+srcline +insn,+insnlen +flags +srccode; do
            echo "$file $fields"
            flags=()
            [[ $fields == *comm* || $fields == [+-]* ]] || flags=(--no-comm)
            perf script -i "$file" -F "$fields" | fold --samples 2>errors | grep "::work [0-9]*$" >out
            [[ ! -s errors ]]
            perf script -i "$file" | fold --samples "${flags[@]}" | grep "::work [0-9]*$" | cmp - out
        done
        perf script -i "$file" | fold --samples | grep "::work [0-9]*$" | cmp - expected
    done
}

# bats test_tags=test-all
@test "live: the header and side-band records change nothing" {
    record perf.data -e cpu-clock -g --switch-events
    perf script -i perf.data --header -I --ns --show-task-events --show-mmap-events --show-switch-events |
        fold 2>errors | cmp - <(perf script -i perf.data | fold)
    # With this flag perf leaves the records out of order, so a sample may get another command or no symbols.
    perf script -i perf.data --show-round-events | fold >rounds 2>>errors
    [[ $(total rounds) == "$(total <(perf script -i perf.data | fold))" ]]
    [[ ! -s errors ]]
}

# bats test_tags=test-all
@test "live: a tracepoint's payload is no frame" {
    need_perf
    need_tracefs
    perf_stacks -e sched:sched_switch -g -o perf.data sleep 0.01
    perf script -i perf.data | fold >out
    [[ $(total out) == "$(perf script -i perf.data -F event | wc -l)" ]]
    grep -q '^sleep;.*schedule' out
    perf script -i perf.data -G -F comm,tid,time,event,trace | fold | grep -Ex 'sleep [0-9]+'
}

# bats test_tags=test-all
@test "live: --inline finds the frames that perf was told to leave out" {
    need_perf
    cat >inlined.c <<'END'
static volatile long sink;
static inline __attribute__((always_inline)) void inner(void) { for (long i = 0; i < 100000000; i++) sink = i; }
int main(void) { inner(); }
END
    cc -O1 -g -fno-omit-frame-pointer inlined.c -o inlined
    perf_stacks -e cpu-clock -F 999 -g ./inlined
    perf script -i perf.data --no-inline >text
    run -1 grep inner text
    fold --inline text | grep ';main;inner'
    fold --inline --context text | grep ';main:inlined.c:3;inner:inlined.c:2'
}

@test "--inline takes a process's addresses too, tells namesakes apart, and says when it finds nothing" {
    for name in first second; do
        cat >$name.c <<END
void sink(void);
static inline __attribute__((always_inline)) void $name(void) { sink(); }
static __attribute__((noinline)) int work(void) { $name(); return 1; }
int call_$name(void) { return work(); }
END
    done
    echo 'void sink(void) {} int main(void) {}' >main.c
    cc -O0 -g -fPIE -pie first.c second.c main.c -o twins
    # Each work's call of sink, and the address that it returns to.
    objdump -d --no-show-raw-insn twins | awk '/<work>:/ { start = $1 } start && back { print start, $1; start = back = 0 }
        start && /call.*<sink>/ { back = 1 }' | tr -d : >calls
    while read -r start back; do
        printf 'twins 7 1.5: 1 cycles:\n\t%16x sink (/nowhere)\n' 1
        printf '\t%16x work+0x%x (%s)\n\n' $((0x55debdddf000 + 0x$back)) $((0x$back - 0x$start)) "$PWD/twins"
    done <calls >text
    [[ $(fold -q --inline text) == $'twins;work;first;sink 1\ntwins;work;second;sink 1' ]]
        sed 's/ work+/ unsigned int work+/' text | fold -q --inline | cmp - <(fold -q --inline text)
    sed 's/+0x[0-9a-f]*//' text | fold --inline >out 2>err
    [[ $(cat out) == 'twins;work;sink 2' ]]
    grep -q 'found none of the frames' err
}
