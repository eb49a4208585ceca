# Shared by the tests of runtimes. PYTHON, NODE and JAVA choose the versions.
PYTHON=${PYTHON:-/usr/bin/python3} NODE=${NODE:-node} JAVA=${JAVA:-java}

# Enters a folder with the sample programs, in which an ordinary user may record.
runtime_setup() {
    need "$@"
    enter_user_dir
    need_as_user perf_event
    cp "$ROOT"/samples/programs/*.{py,js,java,cs} .
    export PYTHONDONTWRITEBYTECODE=1
}

# check_shares FILE MARK: sixty, thirty and ten have those shares of their sum, and the stacks are whole.
check_shares() {
    grep -E "[;.](sixty|thirty|ten)_.$2." "$1" >shares
    between "$(weight "$1" "[;.](sixty|thirty|ten)_.$2.")" 500000000 1e12
    near "$(share shares '[;.]sixty_')" 60 3
    near "$(share shares '[;.]thirty_')" 30 3
    near "$(share shares '[;.]ten_')" 10 3
    between "$(share shares '.truncated.')" 0 1
}

# check_chain COMMAND...
check_chain() {
    as_user collect -q -F 2999 "$@" | fold -q | "$ROOT/tests/bench/chain.py" --check
}

# left_behind FOLDED: lists the files that the runtimes of a profile made with `fold --pid` have left.
left_behind() {
    local pid
    grep -oP '^[^#][^;]*-\K\d+(?=;)' "$1" | sort -u | while read -r pid; do
        find . /tmp -maxdepth 2 -user "$(as_user id -u)" \( -name "*-$pid.map" -o -name "jit-$pid.dump" -o -name "*-$pid-v8.log" \) 2>/dev/null || true
    done
}
