# Shared by the tests of collect's preloaded library: `load preload`, after `load helpers`.

preload_setup() {
    common_setup
    [[ $(uname -m) == x86_64 ]] || skip "the preloaded library is for x86-64 only"
}

# weight FILE REGEX: the sum of the weights of the lines that match.
weight() {
    PATTERN=$2 awk '!/^# / && $0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f\n", sum }' "$1"
}

# weighs FILE REGEX EXPECTED
weighs() {
    between "$(weight "$1" "$2")" "$3" "$3" || { cut -c -300 "$1"; false; }
}

# events RECORDING EVENT...: folds each event into a file of its name.
events() {
    local event
    for event in "${@:2}"; do
        fold -q --event "$event" "$1" -o "$event"
    done
}

# wait_for COMMAND...: until it succeeds, for at most 30 s.
wait_for() {
    local try
    for ((try = 0; try < 1500; try++)); do
        "$@" && return
        sleep 0.02
    done
    false
}

# Two libraries that differ only in one function's name and frame.
build_plugins() {
    build_sample plugin cc -shared -fPIC -DWORK=first_work -DFRAME=200
    mv plugin first.so
    build_sample plugin cc -shared -fPIC -DWORK=other_work -DFRAME=600
    mv plugin other.so
}
