#!/usr/bin/env bats
# The profile inside a picture.
load helpers
load pictures

SHOP_PROCESS='# flamepipe-process {"pid":7,"parent":1,"command":"shop --open","start_ns":-5,"end_ns":2000000000,"ended":"exit 0"}'

setup() {
    common_setup
}

@test "a file of version 1 is read" {
    fold "$DATA/pictures/version-1.svg" | diff - "$SHOP"
}

@test "fold gives the stacks back exactly, whatever the picture's flags" {
    printf '%s\n' 'a (a.c:1) @prog+0x10;b (b.h:2)_[i] 0.125' 'a;waker_[w] 7.5' >detail.folded
    printf '%s\n' 'a 18446744073709551000' 'a;b 1' >huge.folded
    branching 2000 | fold >many.folded
    for input in "$SHOP" detail.folded huge.folded many.folded; do
        for flag in --hash --reverse --sort=weight --to=html --factor=2; do
            render "$flag" "$input" | fold | diff - "$input"
        done
    done
    render many.folded | gzip | render | cmp - <(render many.folded)
}

@test "a stored picture with a timeline is read" {
    fold --timeline "$DATA/pictures/timeline-1.svg" | diff - <(cat "$DATA/text/timeline-1.folded" - <<<"$SHOP_PROCESS" | fold)
}

@test "a timeline comes back whole, and can be chosen from, whatever the picture's flags" {
    local input=with-process.folded
    cat "$DATA/text/timeline-1.folded" - >"$input" <<<"$SHOP_PROCESS"
    for flag in --hash --reverse --flamechart --to=html; do
        render "$flag" "$input" >picture
        fold --timeline picture | diff - <(fold --timeline "$input")
        fold -q --time 0.002, picture | diff - <(fold -q --time 0.002, "$input")
    done
}

@test "a flame chart gives its samples back in order" {
    printf '%s\n' 'main;b 2' 'main 3' 'main;a;x 4' 'main;a 1' 'main;b 1' 'main 9' 'other 1' >order.folded
    render --flamechart order.folded | fold | diff - order.folded
    render --flamechart --reverse order.folded | fold | diff - order.folded
    render order.folded >merged.svg
    run -1 render --flamechart merged.svg
    [[ $output == *"no flame chart"* ]]
}

# bats test_tags=no-sanitizer
@test "500,000 stacks give at most 5 MB, with totals kept, and both the picture and fold say so" {
    branching 500000 >big.folded
    render big.folded >big.svg
    (($(stat -c %s big.svg) <= 5000000))
    [[ $(texts big.svg) == *"stacks are merged into their callers"* ]]
    fold big.svg >back.folded 2>warning
    grep -q 'lightest stacks were merged into their callers' warning
    [[ $(total back.folded) == "$(total big.folded)" ]]
    [[ $(total <(grep '^prog;f3;fg7[; ]' back.folded)) == "$(total <(grep '^prog;f3;fg7;' big.folded))" ]]
}

@test "long names and many wide rows keep within 5 MB too" {
    branching 12000 600 >names.folded
    awk 'BEGIN { for (i = 0; i < 40; i++) { for (d = 0; d < 1000; d++) printf "t%d<<%d>>;", i, d; print "x", 1 } }' >rows.folded
    for name in names rows; do
        render "$name.folded" >"$name.svg"
        (($(stat -c %s "$name.svg") <= 5000000))
        [[ $(total <(fold -q "$name.svg")) == "$(total "$name.folded")" ]]
    done
    render --reverse names.folded | fold -q >turned.folded
    [[ $(total turned.folded) == "$(total names.folded)" ]]
    grep -q '^\[truncated\]' turned.folded
}

# bats test_tags=no-sanitizer
@test "a reversed picture that stands for too many frames is refused by name" {
    python3 -c 'import base64, zlib
chain = bytes([1, 1, 0, 1, 0, 0, 1, 1, 102, 0, 0x80, 0x80, 1]) + bytes([2 << 2 | 2, 1]) * 16384
print("<svg><metadata id=\"flamepipe-profile\">%s</metadata></svg>" % base64.b64encode(zlib.compress(chain)).decode())' >chain.svg
    run -1 fold chain.svg
    [[ $output == *"limit of 33554432 frames"* ]]
}

@test "an editor may wrap the payload" {
    need xmllint
    render "$SHOP" | sed '/<metadata/s/\([A-Za-z0-9+\/]\{60\}\)/\1\n  /g' | xmllint --format - | fold | diff - "$SHOP"
}

@test "a foreign, cut, damaged or newer picture gets a clear error" {
    echo '<svg xmlns="http://www.w3.org/2000/svg"><title>main (1 samples, 100%)</title></svg>' >foreign.svg
    run -1 fold foreign.svg
    [[ $output == *"carries no profile"* ]]
    render "$SHOP" >shop.svg
    head -c 400 shop.svg >cut.svg
    sed '/<metadata/s/\(.\{200\}\)..../\1AAAA/' shop.svg >damaged.svg
    for file in cut.svg damaged.svg; do
        run -1 fold "$file"
        [[ $output == *"$file"*"damaged or cut short"* ]]
    done
    python3 -c 'import base64, zlib
print("<svg><metadata id=\"flamepipe-profile\">%s</metadata></svg>" % base64.b64encode(zlib.compress(b"\x02")).decode())' >new.svg
    run -1 fold new.svg
    [[ $output == *"version 2"* ]]
}
