#!/usr/bin/env bats
# The timeline in folded text. The truth is the perf script text that the tests write.

load helpers

# sample NAME PID/TID SECONDS PERIOD FUNCTION
sample() {
    printf '%s %s %s: %s cpu-clock:\n\t1 %s (/shop)\n\t2 main (/shop)\n\n' "$@"
}

setup() {
    common_setup
    {
        sample shop 7/7 10.000 1000 load
        sample clerk 7/8 10.001 2000 serve
        sample clerk 7/9 10.002 3000 serve
        sample shop 7/7 11.000 4000 load
        sample clerk 7/8 12.000 5000 save
    } >script.txt
    fold --header --timeline script.txt >shop.folded
}

stacks() {
    grep -v '^# ' | xargs
}

@test "a timeline adds comments, and changes no other line" {
    grep -v '^# flamepipe-at .*}$' shop.folded | cmp - <(fold --header script.txt)
    grep -F '# flamepipe-at shop;main;load {"threads":[{"pid":7,"tid":7,"name":"shop","state":"","steps":"0:1000,1000000000:4000"}]' shop.folded
}

@test "folded text keeps its timeline, and --plain drops it" {
    fold shop.folded | cmp - shop.folded
    sort -r shop.folded | fold | cmp - shop.folded
    sed 's/$/\r/' shop.folded | fold | cmp - shop.folded
    fold --plain shop.folded | cmp - <(fold script.txt)
}

@test "the timeline of the first release that had one is read" {
    [[ $(fold -q --time 1,2 "$DATA/text/timeline-1.folded" | stacks) == 'shop;main;load 4000' ]]
}

@test "choosing from the timeline gives what choosing from the input does" {
    for choice in --time=0.001,1.5 '--time=1,' --comm=clerk; do
        fold -q "$choice" shop.folded >part.folded
        [[ $(stacks <part.folded) == "$(fold -q "$choice" script.txt | stacks)" ]]
        [[ $(header part.folded .samples) == "$(fold -q --header "$choice" script.txt | header - .samples)" ]]
    done
    [[ $(fold --order time shop.folded | stacks) == "$(fold --order time script.txt | stacks)" ]]
}

@test "render chooses by time and thread, for any output" {
    for input in shop.folded script.txt; do
        [[ $(render -q --time 0.001,1.5 --thread '^cl' --to folded "$input" | stacks) == 'clerk;main;serve 5000' ]]
        [[ $(render -q --thread '^(7|9)$' --to folded "$input" | stacks) == 'clerk;main;serve 3000 shop;main;load 5000' ]]
    done
    [[ $(render -q --time 2, shop.folded | fold -q | stacks) == 'clerk;main;save 5000' ]]
    [[ $(render -q --focus load --hide main --to folded shop.folded | fold -q --time 1, | stacks) == 'shop;load 4000' ]]
    run -1 render --thread nobody --to top shop.folded
    [[ $output == *'no samples are left'* ]]
    for text in 'main;work 5' 'main;work 5 6'; do
        run -2 render --thread main --to top <<<"$text"
        [[ $output == *timeline* ]]
    done
}

@test "after grep or sed the timeline is still right" {
    [[ $(grep -v serve shop.folded | fold -q --time 0,1.5 | stacks) == 'shop;main;load 5000' ]]
    [[ $(grep -E '^#|save' shop.folded | fold -q --time 2, | stacks) == 'clerk;main;save 5000' ]]
    [[ $(sed -E 's/serve|save/work/' shop.folded | fold -q --time 0.002, | stacks) == 'clerk;main;work 8000 shop;main;load 4000' ]]
    [[ $(sed 's/^[^;]*;//' shop.folded | fold -q --time 1,2 | stacks) == 'main;load 4000' ]]
    [[ $(cat shop.folded shop.folded | fold -q --time 1,2 | stacks) == 'shop;main;load 8000' ]]
}

@test "a timeline that an edit made wrong is dropped with a message" {
    for edit in 's/^shop;/store;/' 's/ 5000$/ 6000/' 's/1000000000:/1500000000:/' 's/"tid":9/"tid":8/' \
        '/at shop/d' 's/"check.*//' '1a other 1' '/^shop/p'; do
        sed "$edit" shop.folded >edited.folded
        fold edited.folded >out.folded 2>err
        grep 'the timeline no longer fits the stacks' err
        grep -v flamepipe-at edited.folded | fold | cmp - out.folded
        run -2 fold --time 0,1 edited.folded
    done
}

@test "timelines merge in any order, and one that is missing drops them" {
    sample late 20/20 5.0 70 load | fold --header --timeline >late.folded
    fold shop.folded late.folded >sum.folded
    fold late.folded shop.folded | cmp - sum.folded
    [[ $(fold -q --time ,0.001 sum.folded | stacks) == 'late;main;load 70 shop;main;load 1000' ]]
    fold --header script.txt >bare.folded
    run -0 fold shop.folded bare.folded
    [[ $output == *'only some inputs have a timeline'* && $output != *flamepipe-at* ]]
}

@test "--timeline refuses an input without times" {
    run -2 fold --timeline <<<'main;work 5'
    [[ $output == *'folded input has no times'* ]]
    run -1 fold --timeline < <(printf 'shop 7 cycles:\n\t1 main (/shop)\n\n')
    [[ $output == *'needs the time of each sample'* ]]
}

@test "a recording's timeline tells running from waiting" {
    need_ptrace
    build_sample waits
    collect -q --wall -o rec ./waits 0.5
    fold -q --timeline rec >all.folded
    fold -q --state waiting all.folded | grep -v '^# ' >chosen
    grep -v '^# ' all.folded | grep -F ';[wait: ' | grep -vF '[wait: cpu]' | cmp - chosen
    fold -q --time 0.2,0.3 all.folded | grep -v '^# ' | cmp - <(fold -q --time 0.2,0.3 rec | grep -v '^# ')
}
