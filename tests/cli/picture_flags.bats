#!/usr/bin/env bats
# flamegraph.pl's flags, and ours beside them.
# bats file_tags=check
load helpers
load pictures

setup() {
    common_setup
    printf '%s\n' 'main;b;leaf 6000' 'main;a;leaf 3000' 'main;c 999' 'main;a;rare 1' >in.folded
}

# bats test_tags=test-all
@test "tooltips are those of flamegraph.pl" {
    script=$(type -P flamegraph.pl || echo /usr/share/perl5/Devel/NYTProf/flamegraph.pl)
    [[ -r $script ]] || skip "flamegraph.pl is not installed"
    for flags in "" "--reverse" "--inverted" "--total 20000" "--factor 3" "--minwidth 200" "--width 300"; do
        # shellcheck disable=SC2086
        perl "$script" --countname ticks $flags in.folded | grep -o '<title>[^<]*' | sort >expected
        # shellcheck disable=SC2086
        render --countname ticks $flags in.folded | grep -o '<title>[^<]*' | sort | diff expected -
    done
}

@test "--title, --subtitle and --notes" {
    render --title 'A & B' --subtitle 'under it' --notes 'run 7' in.folded >out.svg
    [[ $(texts out.svg | sed -n 1,2p) == $'A & B\nunder it' ]]
    grep -q '<!--.*NOTES: run 7 -->' out.svg
}

@test "--width, --height and the font" {
    render --width 620 --height 30 --fontsize 20 --fonttype Courier in.folded >out.svg
    [[ $(frame out.svg b width) == 360 ]]
    (($(frame out.svg main y) - $(frame out.svg b y) == 30))
    grep -q 'font-family="Courier, sans-serif" font-size="20"' out.svg
    echo 'abcdefghijklmnopqrstuvwxyz 1' | render --width 146 --fontsize 10 --fontwidth 1 >wide.svg
    [[ $(frame wide.svg abcdefghijklmnopqrstuvwxyz label) == abcdefghij… ]]
}

@test "--minwidth takes pixels or a share, and drops nothing from the profile" {
    render --minwidth 20% in.folded >share.svg
    [[ $(frames share.svg | cut -d ' ' -f 5 | xargs) == "all main a leaf b leaf" ]]
    fold share.svg | diff - <(fold in.folded)
    branching 6000 >many.folded
    render --minwidth 0 many.folded >all.svg
    (($(frames all.svg | grep -c ' leaf (') == 6000))
}

@test "--inverted hangs the graph from the top, and --sort weight puts the heaviest first" {
    render --inverted --sort weight in.folded >out.svg
    (($(frame out.svg main y) - $(frame out.svg all y) == 16))
    [[ $(frames out.svg | cut -d ' ' -f 5 | xargs) == "all main b leaf a leaf rare c" ]]
    [[ $(texts out.svg) == "Icicle Graph"* ]]
}

@test "--flamechart keeps the order, with a caller's own time between its callees" {
    printf '%s\n' 'main;b 1' 'main;b 1' 'main 3' 'main;a 4' 'main;b 1' | render --flamechart --width 120 >out.svg
    [[ $(frames out.svg | cut -d ' ' -f 1,3,5 | xargs) == "10 100 all 10 100 main 10 20 b 60 40 a 100 10 b" ]]
    run -2 render --flamechart --sort name in.folded
    branching 50 | fold >sorted.folded
    run -0 render --flamechart sorted.folded -o sorted.svg
    [[ $output == *"fold --order time"* ]]
}

@test "--total below the profile's is ignored, with a warning" {
    run -0 --separate-stderr render --total 5 in.folded
    # shellcheck disable=SC2154
    [[ $stderr == *"--total 5 is below"* && $output == *"b (6,000 samples, 60.00%)"* ]]
}

@test "--colors, --hash and --random" {
    render in.folded >default.svg
    render --hash --colors hot in.folded | cmp - default.svg
    render --random in.folded >random.svg
    run ! cmp random.svg default.svg
    printf '%s 1\n' 'java/util/Map.get' 'Thread::run' read | render --color=java >java.svg
    [[ $(texts java.svg | xargs) == *"native C++ Java"* ]]
    green=$(frame java.svg java/util/Map.get colour) red=$(frame java.svg read colour)
    ((16#${green:2:2} > 16#${green:0:2} && 16#${red:0:2} > 16#${red:2:2} + 80))
}

@test "--bgcolors and --theme, with words that can be read on them" {
    render --bgcolors yellow in.folded | grep -c linearGradient
    render --bgcolors '#000033' in.folded >navy.svg
    grep -qE 'rgb\(0%, ?0%, ?20%\)' navy.svg
    grep -q 'fill="#eceae6"[^>]*>Flame Graph' navy.svg
    render --theme dark in.folded | grep -c 'fill="#eceae6"[^>]*>Flame Graph'
}

@test "--cp takes colours from palette.map and adds to it" {
    printf 'b->rgb(1,2,3)\noperator->->rgb(4,5,6)' >palette.map
    render --cp --random in.folded >first.svg
    [[ $(frame first.svg b colour) == 010203 ]]
    grep -q 'fill="#ffffff">b<' first.svg
    render --cp --random in.folded | cmp - first.svg
    [[ $(sed 's/->rgb(.*//' palette.map | xargs) == "b operator-> a c leaf main rare" ]]
    echo nonsense >>palette.map
    run -1 render --cp in.folded
    [[ $output == *"palette.map: line 8"* ]]
}

@test "--nameattr adds links, tooltips and attributes" {
    need xmllint
    printf 'b\thref=b.html?x=1&y=2\ttitle=About b\tclass=hot\tg_extra=data-n="1" class="warm"\ta_extra=rel="help"\n' >attrs
    render --nameattr attrs in.folded >out.svg
    xmllint --noout out.svg
    grep -F '<g class="warm" data-n="1"><title>About b</title><a xlink:href="b.html?x=1&amp;y=2" target="_top" rel="help">' out.svg
    printf 'a\ttitle=fine\nb no tab\n' >bad
    run -1 render --nameattr bad in.folded
    [[ $output == *"bad: line 2"* ]]
}

@test "--encoding" {
    printf 'caf\xc3\xa9;\xe6\xbc\xa2 1\n' >names.folded
    for encoding in ISO-8859-1 UTF-16; do
        render --encoding "$encoding" names.folded >"$encoding.svg"
        [[ $(texts "$encoding.svg") == *$'caf\xc3\xa9\n\xe6\xbc\xa2' ]]
        fold "$encoding.svg" | cmp - names.folded
    done
    grep -qa 'encoding="ISO-8859-1"' ISO-8859-1.svg
}

@test "a bad value is a usage error, in one line that names the flag" {
    for flag in --minwidth=-1 --minwidth=1px --rows=0 --bgcolors=pink --colors=pink --sort=size --width=5 --factor=0 \
        --encoding=klingon; do
        run -2 render "$flag" in.folded
        [[ ${lines[0]} == "render: "*"${flag%=*}"* ]]
    done
}
