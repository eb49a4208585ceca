#!/usr/bin/env bats
# The reports for a terminal, and the json export.
# bats file_tags=check
load helpers

setup() {
    common_setup
    cat >in.folded <<'END'
# flamepipe {"version":1,"event":"cpu-clock","unit":"nanoseconds","samples":1000}
main (m.c:2);parse (p.c:5);lex (p.c:20) 300000000
main (m.c:2);parse (p.c:5);lex (p.c:21) 100000000
main (m.c:3);eval (e.c:7);eval (e.c:7);eval (e.c:9) 250000000
main (m.c:3);eval (e.c:8);lex (p.c:20) 200000000
main (m.c:4) 149000000
main (m.c:4);rare (m.c:9) 1000000
END
}

write_hostile_names() {
    printf 'main;%b (f\033.c:1) 50\n' ']]></script>' 'e\033[31m\tsc' '\xff\xfe' '漢字' 'q"\\N&amp' >in.folded
}

# The output without its heading, with single blanks.
rows() {
    render "$@" | tail -n +2 | awk '{ $1 = $1; print }'
}

@test "top has pprof's columns and the error of each share, and counts recursion once" {
    diff - <(rows --to top in.folded) <<'END'
flat flat% ±95% sum% cum cum% ±95% name
600ms 60.00% ±3.03 60.00% 600ms 60.00% ±3.03 lex
250ms 25.00% ±2.68 85.00% 450ms 45.00% ±3.08 eval
149ms 14.90% ±2.21 99.90% 1.00s 100.00% ±0.19 main
0 0.00% ±0.19 99.90% 400ms 40.00% ±3.03 parse
1 more, with 0.10% flat; --nodecount 0 shows all
END
    [ "$(rows --to top --cum --nodecount 1 in.folded | awk 'NR == 2 { print $NF }')" = main ]
    rows --to top --nodecount 0 in.folded | grep ' rare$'
}

# bats test_tags=test-all
@test "top's shares are pprof's" {
    need go
    render in.folded -o in.pb.gz
    go tool pprof -symbolize=none -top -nodefraction=0 in.pb.gz | awk '$2 ~ /%$/ && $1 != "flat" { print $6, $2 + 0, $5 + 0 }' | sort >theirs
    rows --to top --nodecount 0 in.folded | awk 'NR > 1 { print $8, $2 + 0, $6 + 0 }' | sort | diff theirs -
}

@test "top sums by line, file and module, or says which flag of fold is missing" {
    [ "$(rows --to top --by line in.folded | awk 'NR == 2 { print $1, $8, $9 }')" = "500ms lex p.c:20" ]
    [ "$(rows --to top --by file in.folded | awk 'NR > 1 { print $8, $1, $5 }' | xargs)" = "p.c 600ms 600ms e.c 250ms 450ms m.c 150ms 1.00s" ]
    run -1 render --to top --by module in.folded
    [[ $output == *"fold --instructions"* ]]
    run -1 render --to top --by line <<<'a;b 1'
    [[ $output == *"fold --lines"* ]]
    printf '%s\n' 'a @prog+0x10;b @libc.so+0x20;c @prog+0x30 3' 'a @prog+0x10;b @libc.so+0x24 5' 'a @prog+0x10;k_[k] 2' >modules.folded
    [ "$(rows --to top --by module modules.folded | awk 'NR > 1 { print $8, $1, $5 }' | xargs)" = "libc.so 5 8 prog 3 10 [kernel] 2 2" ]
}

@test "tree indents callees, the heaviest first" {
    printf '%s\n' 'm;a 100' 'm;b;c 500' 'm;b 399' 'm;d 1' >in.folded
    run -0 render --to tree in.folded
    [[ ${lines[2]} == *"100.00%"*"  m" && ${lines[3]} == *"899"*"399"*"%    b" && ${lines[4]} == *"%      c" ]]
    [[ ${lines[5]} == *"%    a" && ${lines[6]} == "0.10% is in lighter calls"* ]]
    [ "$(rows --to tree --nodecount 3 in.folded | awk '/ [a-m]$/ { print $NF }' | xargs)" = "m b c" ]
}

@test "callers lists both neighbours of what --focus names" {
    diff - <(rows -q --to callers --focus 'eval|lex' in.folded) <<'END'

caller 400ms 66.67% parse
caller 200ms 33.33% eval
function 600ms 100.00% lex
flat 600ms 100.00%

caller 450ms 100.00% main
recursion 250ms 55.56% eval
function 450ms 100.00% eval
flat 250ms 55.56%
callee 200ms 44.44% lex
END
}

@test "stacks gives the heaviest, one a line" {
    printf '%s\n' 'm;z 5' 'm;a;b 10' 'm;y 5' 'm 1' >in.folded
    [ "$(rows --to stacks --nodecount 2 in.folded | xargs)" = "flat flat% sum% stack 10 47.62% 47.62% m;a;b 5 23.81% 71.43% m;y 2 more; --nodecount 0 shows all" ]
}

@test "source finds a moved file and puts each cost beside its line" {
    mkdir -p checkout/src
    seq -f $'\tline %g;' 40 >checkout/src/p.c
    sed -i 's|(p.c|(/build/x/src/p.c|g' in.folded
    rows -q --to source --focus '^lex$' --source-path nowhere:checkout in.folded >out
    grep -x 'lex in /build/x/src/p.c: flat 100.00%, cum 100.00%' out
    grep -x '500ms 83.33% 500ms 83.33% 20 line 20;' out
    grep -x '100ms 16.67% 100ms 16.67% 21 line 21;' out
    [ "$(awk '/line [0-9]/ { print $5 }' out | xargs)" = "17 18 19 20 21 22 23 24" ]
}

@test "source still gives the costs where the file is missing, short or not a regular file" {
    mkfifo p.c
    echo one >e.c
    run -0 timeout 60 render --to source in.folded
    [[ $output == *"cannot read p.c"*--source-path* && $output == *"e.c is shorter"* ]]
    rows -q --to source in.folded | grep -x '\. \. 250ms 25.00% 7'
    run -1 render --to source <<<'a;b 1'
    [[ $output == *"fold --lines"* ]]
}

# Makes prog, and a profile of it from objdump's listing: 7 samples on leaf's first instruction, under main's call.
profile_of_a_binary() {
    need_x86_64
    echo '__attribute__((noinline)) int leaf(int x) { return x * 12345; } int main(int n, char **v) { return leaf(n) + 1; }' >prog.c
    cc -O1 -no-pie -Wl,--build-id -fcf-protection=none prog.c -o prog
    objdump -d --no-show-raw-insn prog >listing
    local base id
    base=$(readelf -lW prog | awk '$1 == "LOAD" && / E / { print $3 " - " $2 }')
    id=$(readelf -n prog | awk '/Build ID/ { print $3 }')
    LEAF=$(awk '/<leaf>:/ { getline; print $1 }' listing | tr -d :)
    CALL=$(awk '/call.*<leaf>/ { print $1 }' listing | tr -d :)
    printf '# flamepipe {"version":1,"samples":7,"modules":[{"path":"%s","build_id":"%s"}]}\n' "$PWD/prog" "$id" >in.folded
    printf 'main @prog+0x%x;leaf @prog+0x%x;inner @prog+0x%x_[i] 7\n' $((0x$CALL + 4 - (base))) \
        $((0x$LEAF - (base))) $((0x$LEAF - (base))) >>in.folded
}

@test "disasm puts costs on objdump's instructions, and notes skid" {
    profile_of_a_binary
    rows --to disasm in.folded >out
    grep skid out
    grep -E "^7 100.00% 7 100.00% $LEAF imull .*0x3039.* # in inner" out
    grep -E "^\. \. 7 100.00% $CALL callq? 0x$LEAF <leaf>" out
    strip prog
    rows --to disasm in.folded | grep -E "^7 100.00% 7 100.00% $LEAF imull"
}

@test "disasm does not show the code of another build" {
    profile_of_a_binary
    mkdir kept
    mv prog kept/
    cc -O0 -Wl,--build-id prog.c -o prog
    run -0 render --to disasm in.folded
    [[ $output == *"not the build that was profiled"* && $output != *ret* && $output == *100.00%* ]]
    run -0 render --to disasm --symfs kept in.folded
    [[ $output == *imull* && $output != *warning* ]]
    run -1 render --to disasm <<<'a;b 1'
    [[ $output == *"fold --instructions"* ]]
}

# bats test_tags=test-all
@test "dot has the calls' weights, and bridges what it leaves out" {
    need gvpr
    edges() { render --to dot "$@" in.folded | gvpr 'E { printf("%s>%s:%s%s\n", tail.tooltip, head.tooltip, label, style) }' 2>/dev/null | sort | tr -d ' ' | xargs; }
    [ "$(edges)" = "eval>eval:250ms eval>lex:200ms main>eval:450ms main>parse:400ms parse>lex:400ms" ]
    [ "$(edges --edgefraction 0.3)" = "main>eval:450ms main>parse:400ms parse>lex:400ms" ]
    [ "$(edges --nodefraction 0.5)" = "main>lex:600msdashed" ]
    [ "$(edges --nodecount 2)" = "main>lex:600msdashed" ]
}

@test "graph says when Graphviz is missing" {
    run -1 env PATH="$BUILD/bin" render --to graph in.folded
    [[ $output == *"install the package graphviz"* ]]
}

# bats test_tags=test-all
@test "graph is drawn by Graphviz, with hostile names as text" {
    need dot xmllint
    render --to graph in.folded | grep '>lex</text>'
    write_hostile_names
    render --to graph in.folded >out.svg
    xmllint --nonet --xpath '//*[local-name()="text"]/text()' out.svg | grep -F 'q"\N&amp;amp'
}

@test "json has the documented fields" {
    render --to json in.folded >out.json
    jq -e '.version == 1 and .kind == "profile" and .unit == "nanoseconds" and .total == 1e9 and .samples == 1000
        and .verdict == null and ([.functions[].self] | add) == .total' out.json
    [ "$(jq -c '.functions[1]' out.json)" = '{"name":"eval","file":"e.c","module":null,"self":250000000,"self_percent":25,"self_error":2.6804,"total":450000000,"total_percent":45,"total_error":3.0776}' ]
    render --diff in.folded in.folded --budget lex=70 --to json >diff.json
    render --report site --diff in.folded in.folded
    for key in $(jq -r '.. | objects | keys[]' out.json diff.json site/summary.json | sort -u); do
        grep -q "\`$key\`" "$ROOT/docs/reference/json.md" || { echo "$key is not documented"; false; }
    done
    render --to json <<<'a 18446744073709551615' | jq -e '.total > 1.8e19'
    render --to json <<<'a 0.125' | jq -e '.functions[0].self == 0.125'
}

@test "hostile names stay text in every report" {
    write_hostile_names
    for to in top tree stacks source dot json callers; do
        render -q --to $to --focus . in.folded >"out.$to"
        iconv -f utf-8 -t utf-8 "out.$to" >/dev/null
        run ! grep -P '[\x00-\x09\x0b-\x1f]' "out.$to"
        grep -q '漢字' "out.$to"
    done
    jq -e '[.functions[].name] | contains(["]]></script>", "\\xff\\xfe"])' out.json
}

@test "every report takes a stack 10,000 deep, and a complete profile that is empty" {
    { seq -f 'f%g' -s ';' 10000 | tr -d '\n'; echo ' 5'; } >deep.folded
    echo '# flamepipe {"version":1,"unit":"bytes","complete":true}' >empty.folded
    for to in top tree stacks dot json callers; do
        render -q --to $to --focus f10000 deep.folded | grep f10000 >/dev/null
    done
    for to in top tree stacks dot json source disasm; do
        render --to $to empty.folded >out
        [ -s out ]
        run ! grep -w nan out
    done
}

@test "top --live shows each batch while the stream is open" {
    batch() { printf '# flamepipe {"version":1,"samples":4,"window":%s}\nmain;%s 4\n\n' "$1" "$2"; }
    # shellcheck disable=SC2094 # the writer waits for what the reader prints
    {
        batch 1 first
        for _ in $(seq 600); do grep -qs first out && touch seen && break || sleep 0.1; done
        batch 2 second
    } | render --to top --live >out
    [ -e seen ]
    [ "$(awk '/^Batch/ { print $2 } $2 == "100.00%" { print $NF }' out | xargs)" = "1 first 2 second" ]
    run -0 render --to top --live in.folded
    [[ $output == *"fold --every"*lex* ]]
}
