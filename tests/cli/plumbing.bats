#!/usr/bin/env bats
# What all three tools share: encodings of the input, and the safety of -o.

# bats file_tags=check
load helpers

setup() {
    common_setup
    printf 'main;caf\xc3\xa9;\xf0\x9f\x94\xa5 3\n' >in.folded
    cp in.folded kept
}

@test "UTF-16 is read in the byte order that its mark gives" {
    { printf '\xff\xfe' && iconv -f UTF-8 -t UTF-16LE in.folded; } | fold | cmp - kept
    { printf '\xfe\xff' && iconv -f UTF-8 -t UTF-16BE in.folded; } | gzip | fold | cmp - kept
    seq -f $'main;\xf0\x9f\x94\xa5%06g 1' 100000 >long.folded
    iconv -f UTF-8 -t UTF-16 long.folded | fold | cmp - long.folded
}

@test "UTF-16 without a mark is refused with the command that converts it" {
    for encoding in UTF-16LE UTF-16BE; do
        iconv -f UTF-8 -t "$encoding" in.folded >unmarked
        for command in fold 'fold --from folded' render; do
            # shellcheck disable=SC2086
            run -1 $command unmarked
            [[ $output == *"UTF-16 without a byte-order mark; convert it with: iconv -f $encoding -t UTF-8" ]]
        done
    done
}

@test "damaged UTF-16 is refused by name" {
    { iconv -f UTF-8 -t UTF-16 in.folded && printf '\xd8\xd8a\0 \0001\0\n\0'; } >damaged
    run -1 fold damaged
    [[ $output == *"the UTF-16 text is damaged"* ]]
}

@test "-o refuses to lose an input, under any of its names" {
    cp "$DATA/exchange/two-types.pb" in.pb
    ln in.pb hard
    ln -s in.pb soft
    for command in 'fold in.pb -o in.pb' 'fold kept hard -o ./in.pb' 'fold in.pb -o soft' 'fold -o in.pb <in.pb' \
        'fold --kallsyms in.pb kept -o in.pb' 'render --to svg in.folded -o in.folded' \
        'render --focus main in.folded -o in.folded' 'render --diff in.folded kept --to folded -o in.folded' \
        'render --before in.folded --after kept -o in.folded' 'render --before kept --after in.folded -o in.folded'; do
        run -2 bash -c "$command"
        [[ $output == *"would overwrite an input"* ]]
        cmp in.folded kept
        cmp in.pb "$DATA/exchange/two-types.pb"
    done
}

@test "-o may merge folded text in place, and draw a picture again" {
    fold -o in.folded in.folded kept
    [[ $(total in.folded) == 6 ]]
    render kept -o out.svg
    render out.svg --title Again -o out.svg
    grep -q Again out.svg
    fold out.svg | cmp - kept
}

@test "collect -o spares the program and the files that it is given" {
    cp "$(type -P true)" prog
    run -2 collect -o prog ./prog
    [[ $output == *"would overwrite an input (./prog)"* ]]
    cmp prog "$(type -P true)"
    run -2 collect -o in.folded cat in.folded
    cmp in.folded kept
}

@test "-o still replaces any other file, and writes to a device that is also read" {
    echo old >out
    render in.folded --title out --to svg -o out
    fold out | cmp - kept
    fold in.folded -o /dev/null </dev/null
}
