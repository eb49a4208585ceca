#!/usr/bin/env bats
# What a picture shows where no script runs.
# bats file_tags=check
load helpers
load pictures

setup() {
    common_setup
}

@test "widths are shares, callees sit on their callers, and tooltips have real units" {
    render "$SHOP" >shop.svg
    [[ $(frame shop.svg all tooltip) == "all (1.00 s, 100%)" ]]
    [[ $(frame shop.svg serve tooltip) == "serve (450 ms, 45.00%)" ]]
    [[ $(frame shop.svg serve width) == 531 ]]
    [[ $(frame shop.svg vfs_write x) == "$(frame shop.svg write x)" ]]
    (($(frame shop.svg write y) - $(frame shop.svg vfs_write y) == 16))
    printf '%s\n' '# flamepipe {"version":1,"event":"alloc","unit":"bytes"}' 'main;grow 3670016' | render >heap.svg
    [[ $(frame heap.svg grow tooltip) == "grow (3.50 MiB, 100.00%)" ]]
}

@test "the caption has the command, the time, the samples and the quality" {
    render "$SHOP" >shop.svg
    run -0 texts shop.svg
    [[ $output == *"./shop --port 80 · 1.00 s (cpu-clock) · 1.25 s elapsed · 1,000 samples · 99.0% whole stacks"* ]]
    [[ $output == *"3 samples lost"* ]]
    sed 's/"truncated":10/"truncated":0/' "$SHOP" | render >stackless.svg
    [[ $(texts stackless.svg) == *"99.0% whole stacks"* ]]
}

@test "each kind of frame has its own colour and a line in the legend, in every palette" {
    for palette in hot mem io wakeup chain java js perl red green blue aqua yellow purple orange; do
        printf '%s 1\n' f 'f_[i]' 'f_[j]' 'f_[k]' '[wait: f]' '[truncated]' | render --colors "$palette" >"$palette.svg"
        (($(grep -o '<path [^>]*rgb([^)]*)' "$palette.svg" | sort -u | wc -l) >= 7))
    done
    render "$SHOP" >shop.svg
    for name in parse next_token script vfs_write '[wait: futex]' '[truncated]'; do
        frame shop.svg "$name" colour
    done >colours
    (($(sort -u colours | wc -l) == 6))
    [[ $(texts shop.svg | xargs) == *"native inlined JIT kernel waiting truncated"* ]]
    echo 'a;b 1' | render >plain.svg
    [[ $(texts plain.svg) != *native* ]]
}

@test "a function has the same colour in every graph" {
    render "$SHOP" >shop.svg
    echo 'other;parse (parse.c:12) 1' | render >other.svg
    [[ $(frame other.svg parse colour) == "$(frame shop.svg parse colour)" ]]
    [[ $(frame shop.svg serve colour) != "$(frame shop.svg parse colour)" ]]
}

@test "a long name loses its template arguments and namespaces first" {
    render "$SHOP" >wide.svg
    render --width 400 "$SHOP" >narrow.svg
    name='std::vector<int, std::allocator<int> >::push_back'
    [[ $(frame wide.svg "$name" label) == std::vector::push_back ]]
    [[ $(frame narrow.svg "$name" label) == push_back ]]
}

@test "the same stacks give the same bytes, in any order and at any thread count" {
    branching 3000 >a.folded
    tac a.folded >b.folded
    for format in svg png pdf html; do
        render -n 1 a.folded -o "a.$format"
        TZ=Asia/Tokyo LC_ALL=C.UTF-8 render -n 2 b.folded -o "b.$format"
        cmp "a.$format" "b.$format"
    done
}

@test "a narrow tower is capped, and the picture says so; a wide or changed one is not" {
    tower=$(seq -f 'f%g' 150 | paste -sd ';')
    printf '%s\n' 'main;work 99' "main;$tower 1" >narrow.folded
    render narrow.folded >narrow.svg
    (($(frame narrow.svg all y) < 750))
    [[ $(texts narrow.svg) == *"112 more rows"*"--rows all"* ]]
    render --rows all narrow.folded >all.svg
    [[ $(frame all.svg f150 tooltip) == "f150 (1 sample, 1.00%)" ]]
    render --rows 2 narrow.folded >two.svg
    (($(frames two.svg | wc -l) == 2))
    printf '%s\n' 'main;work 70' "main;$tower 30" | render >wide.svg
    [[ $(frame wide.svg f150 label) == f150 ]]
    printf '%s\n' 'main;work 99001' "main;$tower 3000" >grown.folded
    echo 'main;work 99001' | render --diff - grown.folded >diff.svg
    is_red "$(frame diff.svg f150 colour)"
}

@test "a stack 10,000 deep renders in every format" {
    echo "$(seq -f 'f%g' 10000 | paste -sd ';') 5" >deep.folded
    render deep.folded >deep.svg
    [[ $(frame deep.svg f10000 label) == f10000 ]]
    fold deep.svg | cmp - deep.folded
    render --reverse deep.folded | fold | cmp - deep.folded
    render deep.folded -o deep.html
    for format in png pdf; do
        run -0 render --width 200 deep.folded -o "deep.$format"
        [[ $output == *"of 10001 rows fit"* && -s deep.$format ]]
    done
}

ODD_TEXTS=(']]></script><script>alert(1)</script>' 'bell\x07\x01' 'bad\xff\xc0' 'a&amp:"b"<!--' '</title>&]]>')

render_odd_names() {
    printf 'main;%b 1\n' ']]></script><script>alert(1)</script>' 'bell\a\x01' '\xe6\xbc\xa2\xe5\xad\x97' 'bad\xff\xc0' \
        'a&amp:"b"<!--' 'id="flamepipe-profile">' | LC_ALL=C sort >odd.folded
    for format in svg html png pdf; do
        render -q --width 2400 --title '</title>&]]>' --notes $'--> \xff' odd.folded -o "odd.$format"
    done
}

@test "odd names stay text in SVG and HTML" {
    need xmllint
    render_odd_names
    xmllint --noout odd.svg
    [[ $(xmllint --xpath 'count(//*[local-name()="script"])' odd.svg) == 1 ]]
    for text in "${ODD_TEXTS[@]}"; do
        texts odd.svg | grep -F -- "$text"
    done
    [[ $(frame odd.svg 漢字 label) == 漢字 ]]
    run ! grep -F 'alert(1)' odd.html
    fold odd.svg | cmp - odd.folded
    fold odd.html | cmp - odd.folded
}

# bats test_tags=test-all
@test "odd names stay text in a PDF" {
    need pdftotext
    render_odd_names
    pdftotext odd.pdf odd.txt
    for text in "${ODD_TEXTS[@]}"; do
        grep -F -- "$text" odd.txt
    done
}

# bats test_tags=test-all
@test "SVG, PNG and PDF have one layout" {
    need rsvg-convert pdftoppm
    render "$SHOP" >shop.svg
    render "$SHOP" -o shop.pdf
    render "$SHOP" -o shop.png
    render --scale 2 "$SHOP" -o double.png
    rsvg-convert -f pdf -d 96 -p 96 shop.svg -o plain.pdf
    x=$(($(frame shop.svg script x | cut -d . -f 1) + 100)) y=$(($(frame shop.svg script y) + 7))
    for file in shop.pdf plain.pdf; do
        pixel=$(pdftoppm -r 96 -x "$x" -y "$y" -W 1 -H 1 "$file" | tail -c 3 | od -An -tx1 | tr -d ' ')
        [[ $pixel == "$(frame shop.svg script colour)" ]]
    done
    height=$(sed -n 's/^<svg .* height="\([0-9]*\)".*/\1/p' shop.svg)
    [[ $(od -An -tu4 --endian=big -j 16 -N 8 shop.png | xargs) == "1200 $height" ]]
    [[ $(od -An -tu4 --endian=big -j 16 -N 8 double.png | xargs) == "2400 $((2 * height))" ]]
    run -2 render --width 40000 "$SHOP" -o wide.png
    [[ $output == *"at most 32767 pixels"* && ! -e wide.png ]]
}

@test "a complete and empty profile gives a picture that says so" {
    echo '# flamepipe {"version":1,"event":"leaks","unit":"bytes","samples":0,"complete":true}' >clean.folded
    for format in svg png pdf html; do
        render clean.folded -o "clean.$format"
    done
    [[ $(texts clean.svg) == *"No leaks: the recording is complete"* ]]
    fold clean.svg | cmp - clean.folded
}

write_sides() {
    printf 'main;%s\n' 'grew 10001' 'shrank 20000' 'same 30000' 'vanished 8000' >before.folded
    printf 'main;%s\n' 'grew 20000' 'shrank 10001' 'same 30010' 'appeared 8000' >after.folded
}

is_red() {
    ((16#${1:0:2} > 16#${1:4:2} + 40))
}

is_blue() {
    ((16#${1:4:2} > 16#${1:0:2} + 40))
}

@test "a diff is red where it grew, blue where it shrank and grey within noise" {
    write_sides
    render --diff before.folded after.folded >diff.svg
    is_red "$(frame diff.svg grew colour)"
    is_red "$(frame diff.svg appeared colour)"
    is_blue "$(frame diff.svg shrank colour)"
    is_blue "$(frame diff.svg vanished colour)"
    [[ $(frame diff.svg same colour) == e3e3e3 ]]
    run -0 frame diff.svg grew tooltip
    [[ ${lines[0]} == "grew (20,000 samples, 29.41%; +14.70%)" ]]
    [[ ${lines[1]} == "before 10,001 samples, after 20,000 samples, change +9,999 samples (+"*" to +"*")" ]]
    [[ $(frame diff.svg same tooltip) == *"within noise" ]]
    [[ $(texts diff.svg | xargs -d '\n') == *"shrank within noise grew"*"appeared new"*"gone"* ]]
    render --diff before.folded after.folded -o diff.png
    run -1 fold diff.svg
    [[ $output == *"compares two profiles"* ]]
}

@test "a diff follows --negate, --noise off, --diff-by self and --reverse" {
    write_sides
    render --negate --diff before.folded after.folded >negated.svg
    is_blue "$(frame negated.svg grew colour)"
    render --noise off --diff before.folded after.folded >all.svg
    is_red "$(frame all.svg same colour)"
    render --reverse --diff before.folded after.folded >reversed.svg
    is_red "$(frame reversed.svg main colour)"
    (($(frame reversed.svg main y) < $(frame reversed.svg appeared y)))
    echo 'main;grew 90000' >>after.folded
    render --diff before.folded after.folded >total.svg
    is_red "$(frame total.svg main colour)"
    render --diff-by self --diff before.folded after.folded >self.svg
    [[ $(frame self.svg main colour) == e3e3e3 ]]
    run -2 render --flamechart --diff before.folded after.folded
}
