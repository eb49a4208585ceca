# Shared by the tests of collect's preloaded library: `load preload`, after `load helpers`.

preload_setup() {
    common_setup
    need_x86_64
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

# Two libraries that differ only in one function's name and frame.
build_plugins() {
    build_sample plugin cc -shared -fPIC -DWORK=first_work -DFRAME=200
    mv plugin first.so
    build_sample plugin cc -shared -fPIC -DWORK=other_work -DFRAME=600
    mv plugin other.so
}
