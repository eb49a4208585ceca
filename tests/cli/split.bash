# check_split FILE: the profile is that of samples/programs/split.c.
check_split() {
    near "$(share "$1" ';main;descend;descend;')" 30 3
    near "$(share "$1" ';main;sort_pair;.*qsort.*;compare')" 20 3
    near "$(share "$1" ';main;blend;mix_.i.')" 15 3
    near "$(share "$1" ';worker')" 20 3
    near "$(share "$1" ';main;child')" 15 3
    between "$(share "$1" '^split;.truncated.')" 0 1
    between "$(header "$1" '100 * .whole / .samples')" 99 100
    # All 301 levels, and no more.
    [[ $(awk -F ';descend' '/;descend;burn/ { print NF - 1 }' "$1" | sort -u) == 301 ]]
}
