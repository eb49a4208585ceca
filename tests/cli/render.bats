#!/usr/bin/env bats
# render's choice of output, its inputs and its filters.
# bats file_tags=check
load helpers

setup() {
    common_setup
    cat >in.folded <<'END'
# flamepipe {"version":1,"event":"cpu-clock","unit":"nanoseconds","samples":100}
main;parse;lex;malloc 10000000
main;parse;lex 30000000
main;eval;eval;eval;malloc 20000000
main;eval;print 35000000
main 5000000
END
}

# stacks FLAG...: in.folded's stacks after the flags, in milliseconds, on one line.
stacks() {
    render -q --to folded "$@" in.folded | awk '!/^# / { printf "%s=%d ", $1, $2 / 1e6 }'
}

@test "svg is the default, and the extension of -o picks the output" {
    render <in.folded | grep '<svg' >/dev/null
    for name in a.json a.speedscope.json a.pb.gz a.dot a.folded a.PNG callgrind.out.1 bare; do
        render -q in.folded -o "$name"
    done
    [ "$(jq -r .kind a.json)" = profile ]
    [ "$(jq '.profiles | length' a.speedscope.json)" = 1 ]
    gzip -t a.pb.gz
    grep -q '^digraph' a.dot
    [ "$(total a.folded)" = 100000000 ]
    [ "$(head -c 4 a.PNG | tail -c 3)" = PNG ]
    grep -q '^events:' callgrind.out.1
    grep -q '<svg' bare
    render in.folded --to top -o top.svg
    grep -q 'flat%' top.svg
}

@test "wrong usage exits 2, says what to do and writes nothing" {
    run -2 render in.folded -o out.xyz
    [[ $output == *"add --to"*speedscope* ]]
    run -2 render in.folded --to nothing
    run -2 render in.folded --from nothing
    run -2 render in.folded --focus 'a(' -o out.svg
    [[ $output == *"--focus: 'a(' is not a regular expression"* ]]
    run -2 render in.folded --to callers
    run -2 render in.folded --live
    run -2 render - - </dev/null
    run -2 render --diff in.folded in.folded --to tree
    [[ $output == *"cannot show a diff"*top* ]]
    run -2 render --diff in.folded in.folded --flamechart
    run -2 render in.folded --fail-over 5 -o out.svg
    run -2 render in.folded --budget main
    run -2 render in.folded --budget main=x
    run -2 render --report site in.folded --to top
    [ "$(echo *)" = in.folded ]
}

@test "an option of another output warns" {
    run -0 --separate-stderr render in.folded --to json --title x --cum
    [[ ${stderr:?} == *"--title has no effect on json"* && $stderr == *"--cum has no effect"* ]]
    [ "$(grep -c title <<<"$stderr")" = 1 ]
    run -0 render in.folded --to top --normalize
    [[ $output == *"--normalize has no effect without --diff"* ]]
}

@test "bad input exits 1 and keeps the old output" {
    echo old >out.svg
    run -1 render missing.folded -o out.svg
    run -1 render -o out.svg </dev/null
    [ "$(cat out.svg)" = old ]
    run -1 render in.folded --to top -o /dev/full
}

@test "a raw recording is sent to flamepipe's fold" {
    printf 'PERFILE2\x10\0\0\0\0\0\0\0' >raw
    run -1 render raw
    [[ $output == *"flamepipe's fold"* ]]
}

@test "several inputs are added, whatever their format, unless their units differ" {
    render -q in.folded -o in.pb.gz
    gzip -c in.folded | render --to folded in.folded in.pb.gz - >sum.folded
    [ "$(total sum.folded)" = 300000000 ]
    [ "$(header sum.folded .samples)" = 300 ]
    sed 's/nanoseconds/bytes/' in.folded >bytes.folded
    run -1 render --to top in.folded bytes.folded
    [[ $output == *bytes.folded* ]]
    run -0 render --to top in.folded <(echo 'main 1')
    [[ $output == *"has a header"* ]]
}

@test "the first Ctrl-C does not cost a pipeline its output" {
    python3 - <<'END'
import fcntl, signal, struct, subprocess, termios, time
render = subprocess.Popen(["render", "--to", "folded"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
render.stdin.write(b"a;b 1\n")
while struct.unpack("i", fcntl.ioctl(render.stdin, termios.FIONREAD, bytes(4)))[0] and render.poll() is None:
    time.sleep(0.01)
render.send_signal(signal.SIGINT)
assert render.communicate(b"a;c 2\n")[0] == b"a;b 1\na;c 2\n" and render.returncode == 0
END
}

@test "--focus and --ignore choose whole stacks, and the sample count follows" {
    [ "$(stacks --focus malloc)" = "main;eval;eval;eval;malloc=20 main;parse;lex;malloc=10 " ]
    [ "$(stacks --focus malloc --focus print --ignore '^lex$')" = "main;eval;eval;eval;malloc=20 main;eval;print=35 " ]
    run -0 render --focus malloc in.folded -o out.folded
    [[ $output == *"kept 30.0 ms of 100 ms (30.0%)"* ]]
    [ "$(header out.folded .samples)" = 30 ]
}

@test "--hide and --prune keep the total" {
    [ "$(stacks --hide 'eval|lex')" = "main=5 main;malloc=20 main;parse=30 main;parse;malloc=10 main;print=35 " ]
    [ "$(stacks --hide .)" = "[hidden]=100 " ]
    [ "$(stacks --prune 'parse|eval')" = "main=5 main;eval=35 main;eval;eval;eval=20 main;parse=40 " ]
}

# bats test_tags=test-all
@test "the filters agree with pprof's" {
    need go
    render -q in.folded -o in.pb.gz
    for flags in '--focus=malloc' '--ignore=lex' '--hide=eval' '--prune=eval'; do
        go tool pprof -symbolize=none -proto "${flags/prune/prune_from}" in.pb.gz >theirs.pb.gz
        [ "$(render --to folded theirs.pb.gz | grep -v '^# ')" = "$(render -q --to folded "$flags" in.folded | grep -v '^# ')" ]
    done
}

@test "--collapse-recursion folds calls and cycles, and keeps the innermost line" {
    printf '%s\n' 'm;a;a;a;x 1' 'm;a;x 2' 'm;a;b;a;b;a;b;y 4' 'm;a;b;a 8' 'w (w.c:1);w (w.c:1);w (w.c:2) 16' >in.folded
    run -0 render --to folded --collapse-recursion in.folded
    [ "${lines[*]}" = "m;a;b;a 8 m;a;b;y 4 m;a;x 3 w (w.c:2) 16" ]
}

@test "patterns take pprof's usual syntax, and match files too" {
    printf '%s\n' 'Foo 1' 'f12 2' 'v<int> 4' 'a-b 8' 'g (src/util.c:3) 16' 'x[0] 32' >in.folded
    kept() { render -q --to json --focus "$1" in.folded | jq .total; }
    [ "$(kept '(?i)^foo')" = 1 ]
    [ "$(kept '^(?:f)\d+$')" = 2 ]
    [ "$(kept 'v\<int\>')" = 4 ]
    [ "$(kept '^[\w\-]{3}$')" = 11 ]
    [ "$(kept 'util\.c')" = 16 ]
    [ "$(kept '[\[\]]$')" = 32 ]
}

@test "patterns select what grep -E selects" {
    printf '%s\n' 'char**' 'operator++' 'f(int)' main domain 'a b' aab b 'x{,' >names
    sed 's/$/ 1/' names >in.folded
    # shellcheck disable=SC2016 # a backtick of the pattern's
    for pattern in 'char**' 'operator++' 'int)' '\`main' "b\\'" '^a{,2}b$' '^[[:alpha:]]+$' '[x[=b=]]' '[{,]' '(a)\1' '^a{1}*b'; do
        diff <(render --to folded --focus "$pattern" in.folded) <(grep -E "$pattern" names | sed 's/$/ 1/' | LC_ALL=C sort)
    done
    [ "$(render -q --to folded --ignore '^[\S]+$' in.folded)" = 'a b 1' ]
}

@test "a pattern that backtracks without end is still answered, or refused by name" {
    printf '%s\n' "$(printf 'a%.0s' {1..60})! 1" 'aa 2' >in.folded
    [ "$(render -q --to folded --focus '(a+)+$' in.folded)" = 'aa 2' ]
    run -2 render --to top --hide '(a*)*\1$' in.folded
    [[ $output == *"--hide '(a*)*\\1\$' takes too long"* ]]
    run -2 render --to top --budget '(a*)*\1$=90' in.folded
    [[ $output == *"--budget"*"takes too long"* ]]
}

# bats test_tags=test-all,no-sanitizer
@test "a pattern that is slow on each of many names is refused too" {
    seq -f "main;$(printf 'a%.0s' {1..60})%.0f! 1" 200000 >in.folded
    run -2 render --to top --focus '(a*)(a*)(a*)\1\2\3[bc]' in.folded
    [[ $output == *"--focus"*"takes too long"* ]]
}

@test "a filter that matches nothing warns" {
    run -0 render --to top --hide nosuch in.folded
    [[ $output == *"--hide 'nosuch' matches nothing"* ]]
    run -1 render --to top --focus nosuch in.folded
    [[ $output == *"--focus 'nosuch' matches nothing"*"no samples are left"* ]]
}

@test "filters keep the order of a flame chart" {
    printf '%s\n' '# flamepipe {"version":1,"order":"time"}' 'm;z 1' 'm;skip 2' 'm;a 3' 'm;z 4' >in.folded
    [ "$(render -q --to folded --ignore skip in.folded | grep -v '^# ' | xargs)" = "m;z 1 m;a 3 m;z 4" ]
}

@test "--focus and --ignore split random profiles exactly" {
    awk 'BEGIN { srand(7); for (i = 0; i < 3000; i++) { s = "f" int(rand() * 9)
        for (d = int(rand() * 12); d > 0; d--) s = s ";f" int(rand() * 9); print s, 1 + int(rand() * 1000) } }' >in.folded
    weight() { render -q --to json "$@" in.folded | jq .total; }
    all=$(total in.folded)
    grep f3 in.folded >part.folded
    [ "$(weight --focus f3)" = "$(total part.folded)" ]
    [ "$(weight --ignore f3)" = $((all - $(total part.folded))) ]
    [ "$(weight --hide 'f[1-6]' --prune f7 --collapse-recursion)" = "$all" ]
    costs() { render --to json "$@" in.folded | jq -c '.functions | map([.name, .self, .total])'; }
    [ "$(costs --collapse-recursion)" = "$(costs)" ]
}
