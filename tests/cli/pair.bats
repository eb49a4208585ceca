#!/usr/bin/env bats
# collect --against, and what fold makes of its recording.
# shellcheck disable=SC2154,SC2016 # run sets $stderr; the programs' shells expand their own words
load helpers

setup() {
    common_setup
    RECORDINGS=$DATA/recordings
    exec </dev/null
}

teardown() { common_teardown; }

# runs FILE FILTER: applies a jq filter to the list of the runs' headers, by round and with the baseline first.
runs() {
    sed -n 's/^# flamepipe-run //p' "$1" | jq -cs "sort_by(.round, .side == \"after\") | $2"
}

# sums FILE REGEX: the two counts of the lines that match.
sums() {
    PATTERN=$2 awk '!/^# / && $0 ~ ENVIRON["PATTERN"] { before += $(NF - 1); after += $NF }
        END { printf "%.0f %.0f\n", before, after }' "$1"
}

# As scripts, `./old` and `./new` run the same lines. $side is the name.
both_run() {
    printf '%s\n' '#!/bin/sh' 'side=${0#./}' "$@" >old
    chmod +x old
    cp old new
}

# bats test_tags=check
@test "a stored paired recording and its text open whole" {
    fold --symfs "$RECORDINGS" "$RECORDINGS/paired1.rec.zst" >again.folded
    diff <(grep -v '^# flamepipe-run ' again.folded) <(grep -v '^# flamepipe-run ' "$RECORDINGS/paired1.folded")
    for text in again.folded "$RECORDINGS/paired1.folded"; do
        [[ $(runs "$text" 'map([.command, .pairing]) | unique') == '[["./old","together"],["./tiny","together"]]' ]]
        render --to json "$text" | jq -e '.before.runs == 4 and .after.runs == 4 and .pairing == "together"'
    done
}

@test "a paired recording cut at any place gives its whole rounds with a warning, or an error" {
    need zstd
    zstd -qdc "$RECORDINGS/paired1.rec.zst" >whole.rec
    size=$(stat -c %s whole.rec) before=0
    for ((cut = 5; cut < size; cut += size / 13)); do
        run --separate-stderr fold --symfs "$RECORDINGS" <(head -c "$cut" whole.rec)
        ((status == 0 || (status == 1 && before == 0)))
        ((status == 0)) || continue
        [[ $stderr == *'cut short'* ]]
        rounds=$(runs <(echo "$output") 'length / 2')
        ((rounds >= before))
        before=$rounds
        [[ $(runs <(echo "$output") 'map(.samples)') == "$(runs "$RECORDINGS/paired1.folded" "map(.samples)[:2 * $rounds]")" ]]
    done
    ((before == 3))
}

# bats test_tags=check
@test "fold takes a paired recording by itself, and refuses options that do not apply" {
    for option in --pid --tid --instructions --plain --every=1 --order=time; do
        run -2 fold "$option" "$RECORDINGS/paired1.rec.zst"
        [[ $output == *'paired recording'* ]]
    done
    run -2 fold "$RECORDINGS/version1.rec" "$RECORDINGS/paired1.rec.zst"
    run -1 fold <(cat "$RECORDINGS"/paired1.rec.zst{,})
    [[ $output == *'one at a time'* ]]
}

# bats test_tags=test-all
@test "flamegraph.pl draws fold's text as a diff" {
    script=$(type -P flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
    [[ -r $script ]] || skip "flamegraph.pl is not installed"
    fold -q --samples --symfs "$RECORDINGS" "$RECORDINGS/paired1.rec.zst" >pair.folded
    perl "$script" pair.folded >diff.svg
    read -r _ after < <(sums pair.folded .)
    grep -q "<title>all ($after samples" diff.svg
    grep -qE '<title>heavy \([0-9]+ samples, [0-9.]+%; [-+]?[0-9.]+%\)' diff.svg
    run -1 grep -E '<title>(old|#)' diff.svg
}

# bats test_tags=check
@test "wrong usage is refused before anything runs" {
    both_run 'touch ran'
    refused() {
        run -2 collect -o out.rec "${@:2}"
        [[ $output == *"$1"* && ! -e ran && ! -e out.rec ]]
    }
    refused 'needs --against' --rounds 3 ./new
    refused 'needs --against' --in-turn ./new
    refused 'name the new program' --against ./old
    refused 'no command' --against ' ' ./new
    refused 'needs a shell' --against './old | cat' ./new
    refused 'needs a shell' --against '$(./old)' ./new
    refused 'not closed' --against './old "a' ./new
    refused 'not set' --against './old $NO_SUCH_VARIABLE' ./new
    refused 'give one' --against ./old --rounds 2 -d 1 ./new
    refused '--stat cannot' --against ./old --stat ./new
    refused '--delay cannot' --against ./old --delay 1 ./new
    refused 'standard input is a pipe' --against ./old ./new <<<input
}

@test "one pipeline finds and names a regression, as an ordinary user" {
    enter_user_dir
    need_as_user perf_event
    build_sample orders cc -DBUCKETS=64
    mv orders new
    build_sample orders
    mv orders old
    as_user collect --against './old 2' --rounds 6 ./new 2 | fold >pair.folded
    run -3 --separate-stderr render --fail-over 10 --to json pair.folded
    jq -e '.gate.findings[0] | .function == "find_customer" or .caller == "find_customer"' <<<"$output"
    [[ $(grep -v '^# ' pair.folded | cut -d ';' -f 1 | grep -c '^old') == 0 ]]
}

@test "each run has its own stacks, time and peak memory, and all of standard input's file" {
    need_perf_event
    build_sample acts
    echo 'first 0.05' >input
    collect --against ./acts --rounds 2 sh -c '(cat; echo second 0.1 faults 10000) | ./acts' <input | fold >pair.folded
    read -r before after < <(sums pair.folded ';first;')
    between "$before" 0.05e9 0.15e9
    between "$after" 0.05e9 0.15e9
    [[ $(sums pair.folded ';second;') == '0 '[1-9]* ]]
    [[ $(runs pair.folded 'map(.peak_rss_bytes > 10000 * 4096)') == '[false,true,false,true]' ]]
    [[ $(runs pair.folded 'map(.cpu_ns > 0.15e9)') == '[false,true,false,true]' ]]
}

@test "a pair runs at once on one CPU, after a trial whose output alone is shown" {
    need_perf_event
    build_sample acts
    echo 'first 0.15' >input
    both_run 'echo "$side speaks"; echo >>$side.count' \
        'if [ "$(wc -l <$side.count)" = 1 ]; then exec ./acts <input >/dev/null; fi' \
        'until [ "$(wc -l <old.count)" = "$(wc -l <new.count)" ]; do sleep 0.01; done' \
        'grep Cpus_allowed_list /proc/self/status >>$side.cpus'
    run -0 timeout 60 collect -o pair.rec --against ./old --rounds 3 ./new
    [[ $output == $'old speaks\nnew speaks\n'*'3 rounds together on 1 CPU'* && $(grep -c speaks <<<"$output") == 2 ]]
    cmp old.cpus new.cpus
    [[ $(grep -cE ':\s+[0-9]+$' old.cpus) == 3 ]]
}

@test "threads and children that run side by side get as many CPUs" {
    need_perf_event
    (($(nproc) > 1)) || skip "needs two processors"
    build_sample acts
    echo 'threads 8 crowd 0.2' >input
    run -0 collect -o pair.rec --against true --rounds 1 sh -c './acts <input'
    [[ $output =~ together\ on\ [2-9]\ CPUs ]]
    run -0 taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" collect -o pair.rec --against true --rounds 1 ./acts <input
    [[ $output == *'together on 1 CPU,'* ]]
}

@test "--in-turn never overlaps the two, and changes who goes first" {
    need_perf_event
    both_run 'echo "$side starts" >>log; sleep 0.02; echo "$side ends" >>log'
    collect -o pair.rec --against ./old --in-turn --rounds 2 ./new
    diff log <(for side in old new old new new old; do printf '%s\n' "$side starts" "$side ends"; done)
}

@test "without --rounds there are six at least, in twos, and -d limits the rest" {
    need_perf_event
    run -0 collect -o pair.rec -d 0.001 --against true true
    [[ $output == *'needs 6 rounds'*'collect: 6 rounds together'* ]]
}

@test "a pair that fails only together names --in-turn, which then works" {
    need_perf_event
    # In the first round, the holder of the lock keeps it until the other has tried it.
    both_run 'echo >>$side.count; mkdir lock || { touch tried; exit 7; }' \
        'until [ "$(wc -l <$side.count)" = 1 ] || [ -e tried ]; do sleep 0.01; done' 'rmdir lock'
    run -7 timeout 60 collect -o pair.rec --against ./old ./new
    [[ $output == *'File exists'*'failed with status 7 in round 1'*'only together'*--in-turn* ]]
    collect -o pair.rec --against ./old --in-turn --rounds 2 ./new
}

@test "a failure that has nothing to do with pairing does not blame it, and no tool downstream passes" {
    need_perf_event
    both_run 'echo >>$side.count; [ $side = old ] || [ "$(wc -l <$side.count)" -lt 3 ] || kill -KILL $$'
    run -137 collect -o pair.rec --against ./old ./new
    [[ $output == *'the program, ./new, failed with status 137 in round 2'* && $output != *--in-turn* ]]
    run -1 fold pair.rec
    [[ $output == *'could not compare'*'round 2'* ]]
    run -1 bash -c 'collect --against "sh -c \"exit 4\"" true | fold | render --fail-over 1'
    [[ $output == *'the baseline, sh -c exit 4, failed with status 4, so nothing was compared'* ]]
    run -127 collect -o pair.rec --against ./absent true
}

@test "a signal ends both programs, and keeps the rounds that were whole" {
    need_perf_event
    build_sample acts
    both_run 'echo >>$side.count; [ "$(wc -l <$side.count)" -lt 3 ] || { echo $$ >$side.pid; exec sleep 600; }' \
        'echo first 0.02 | ./acts'
    collect -o pair.rec --against ./old ./new 2>log 3>&- &
    eventually test -s old.pid -a -s new.pid
    kill $!
    wait $! || status=$?
    ((status == 143))
    [[ ! -e /proc/$(<old.pid) && ! -e /proc/$(<new.pid) ]]
    grep 'interrupted after 1 round' log
    [[ $(runs <(fold pair.rec) length) == 2 ]]
}

# bats test_tags=no-sanitizer
@test "both sides get the same stack copy from perf, however little memory may be locked" {
    need_root
    need_user_without_kernel
    # shellcheck disable=SC2034 # for as_user: no other test uses up this one's allowance
    USER_ID=65520
    for kib in 0 $((2048 * $(getconf _NPROCESSORS_ONLN))); do
        ((kib <= $(ulimit -Hl))) || continue
        (ulimit -l "$kib" && as_user collect -o pair.rec --against true --rounds 2 true)
        [[ $(grep -aoE 'engine=[a-z]+|stack_bytes=[0-9]+' pair.rec | sort | uniq -c | xargs) == '4 engine=perf 4 stack_bytes='+([0-9]) ]]
    done
}

# bats test_tags=no-sanitizer
@test "--heap pairs, to the byte" {
    build_sample allocate
    collect --heap --heap-rate 1 --against './allocate peak' --rounds 2 ./allocate peak peak | fold >pair.folded
    read -r before after < <(sums pair.folded ';main;')
    ((before == 2 * 36000 && after == 4 * 36000))
}

@test "--wall pairs in turn, and sees a longer sleep" {
    need_ptrace
    collect --wall --against 'sleep 0.02' --rounds 2 sleep 0.5 | fold >pair.folded
    [[ $(runs pair.folded 'map([.pairing, .event]) | unique') == '[["in-turn","wall-clock"]]' ]]
    read -r before after < <(sums pair.folded 'nanosleep')
    ((after > before + 300000000))
}

# bats test_tags=no-sanitizer
@test "the other engines pair too" {
    need_ptrace
    build_sample acts
    for engine in ptrace timer; do
        echo 'first 0.1' >input
        collect --engine $engine --against ./acts --rounds 1 ./acts <input | fold >pair.folded
        [[ $(sums pair.folded ';first;') == [1-9]*' '[1-9]* ]]
    done
}
