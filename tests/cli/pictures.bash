# Shared by the tests of pictures: `load pictures`.
SHOP=$DATA/pictures/version-1.folded
export SHOP

# frames SVG: one line for each frame, "x y width height tooltip", in the file's order.
frames() {
    python3 "$ROOT/tests/cli/svg_frames.py" "$1"
}

# frame SVG NAME FIELD: x, y, width, height, colour, label or tooltip of the first frame with that name.
frame() {
    python3 "$ROOT/tests/cli/svg_frames.py" "$@"
}

# texts SVG: all that a plain image shows in words.
texts() {
    python3 "$ROOT/tests/cli/svg_frames.py" "$1" --texts
}

# branching STACKS [NAME_BYTES]: that many distinct stacks, the same on every run.
branching() {
    awk -v stacks="$1" -v bytes="${2:-0}" 'BEGIN {
        for (i = 0; i < stacks; i++) {
            line = "prog"
            for (rest = i; rest > 0; rest = int(rest / 9)) line = line ";f" (rest % 9 < 5 ? "" : "g") rest % 9
            line = line ";leaf"
            for (k = 0; k < bytes; k += 6) line = line (seed = (seed * 16807 + 11) % 2147483647) % 1000000
            print line, 1 + i * 7919 % 100
        }
    }'
}
