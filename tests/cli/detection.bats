#!/usr/bin/env bats
# Detection says yes only on evidence. text_inputs.bats has the formats that are refused by name.
# bats file_tags=check
load helpers

setup() {
    common_setup
    CASES=$DATA/text/cases
}

@test "text that only might be folded stacks is read with a warning, which --from ends" {
    printf 'nr_free_pages 81234\nnr_dirty 17\npgfault 990211\n' >counters
    seq -f '192.0.2.7 - - [03/Mar/2026:09:30:05 +0000] "GET /shelf/%.0f HTTP/1.1" 200 512' 20 >log
    seq 20 | sed 's/.*/&;article &;shelf-& 4/' >table
    for file in counters log table; do
        for tool in fold 'render --to folded'; do
            $tool $file 2>errors >out
            grep -q "$file: assumed to be folded" errors
            $tool --from folded $file 2>errors | cmp - out
            run ! grep assumed errors
        done
    done
}

@test "stacks that form a tree need no warning" {
    for text in 'a;b 1' $'idle 9\nmain 2\nmain;work 5' "$(seq -f 'thread-%.0f;run;sleep 1' 50)"; do
        fold <<<"$text" 2>errors >out
        [[ ! -s errors ]]
    done
}

@test "an input that is mostly skipped is refused, wherever the other lines stand, unless --from names its format" {
    seq -f 'Line %.0f of the minutes says nothing about stacks.' 9000 >prose
    for name in folded-frame-ends-in-number gdb-wrapped-arguments bcc-memleak \
        bpftrace-named-map-and-offsets dtrace-keys-and-two-stacks goroutines-after-a-panic go-text-heap; do
        format=$(grep -oE '^(go-text|[a-z]+)' <<<"$name")
        cat "$CASES/$name/input" prose >before
        cat prose "$CASES/$name/input" >after
        run -1 fold before
        [[ $output == *"most do not; --from $format reads those"* ]]
        run -1 fold after
        fold --from "$format" after 2>errors | cmp - <(fold -q "$CASES/$name/input")
        grep -q 'skipped 9000 lines' errors
    done
    { seq -f 'main;function_%.0f 1' 5000 && cat prose; } >late
    run -1 fold late
    [[ $output == *"most do not; --from folded"* ]]
}

@test "a tool's own long talk does not count against it" {
    {
        printf 'GNU gdb (GDB) 13.1\nCopyright (C) 2023 Free Software Foundation, Inc.\nThere is NO WARRANTY.\n'
        printf '#0  0x1000 in main () at a.c:3\n'
        seq -f 'r%.0f             0x0                 0' 20
    } >gdb
    [[ $(fold gdb) == 'main 1' ]]
    { printf '@[\n    main+3\n]: 4\n@sizes:\n' && seq -f '[%.0f]        12 |@@@@@@@@        |' 30; } >bpftrace
    [[ $(fold -q bpftrace) == 'main 4' ]]
}

# bats test_tags=test-all,no-sanitizer
@test "none of the system's text files is taken for a profile in silence" {
    "$BUILD/unit/text/detection_test" /etc /usr/include /usr/share >found
    cat found
    (($(wc -l <found) == 1 && $(cat found) > 1000))
}

@test "a thread dump that the JVM printed into a log is read" {
    {
        seq -f 'INFO request %.0f was served' 3000
        printf 'Full thread dump OpenJDK 64-Bit Server VM (17 mixed mode):\n\n"main" #1 nid=0x10 runnable\n'
        printf '\tat shop.Cart.total(Cart.java:31)\n\tat shop.Shop.main(Shop.java:5)\n\n'
        seq -f 'INFO request %.0f was served' 100
    } >server.log
    [[ $(fold server.log 2>err) == *'shop.Shop.main;shop.Cart.total 1' ]]
    grep 'skipped 3100 lines' err
}
