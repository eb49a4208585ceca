#!/usr/bin/env bats
# Real programs give the same results with the library inside them.
# bats file_tags=no-sanitizer
load helpers
load preload

setup() { preload_setup; }

# unchanged COMMAND...: under each mode the output is that of a plain run, and the stacks are whole.
unchanged() {
    "$@" >expected
    for mode in "--heap --heap-rate 64K" "--heap --heap-mmap" --leaks "--engine timer"; do
        read -ra options <<<"$mode"
        collect "${options[@]}" -o rec "$@" >actual
        cmp expected actual
        if [[ $mode == --leaks ]]; then
            events rec leak_space
            fold -q --event inuse_space rec >out
        else
            fold -q rec >out
        fi
        between "$(header out '100 * .whole / .samples')" 95 100
    done
}

@test "sqlite3 runs unchanged, and leaks nothing" {
    need sqlite3
    unchanged sqlite3 :memory: "create table t as with recursive n(i) as (select 1 union all select i + 1 from n
        where i < 100000) select i, printf('%d-%x', i, i * i) as s from n; create index by_s on t(s);
        select count(*), max(s), sum(length(upper(s))) from t"
    weighs leak_space . 0
}

@test "python3 runs unchanged, with threads, modules and children, and its arenas are searched" {
    need python3
    cat >work.py <<'END'
import concurrent.futures, ctypes, hashlib, json, subprocess
def digest(n):
    return hashlib.sha1(json.dumps([{"key": str(i) * 200} for i in range(n)]).encode()).hexdigest()
with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(list(pool.map(digest, range(5000, 5008))))
print(subprocess.check_output(["echo", "child"]), flush=True)
kept = [[bytes(1000)] for _ in range(1000)]
ctypes.CDLL(None)._exit(0)
END
    unchanged "$(python3 -c 'import sys; print(sys.executable)')" work.py
    between "$(total leak_space)" 0 10000
}

@test "g++ runs unchanged" {
    need g++
    printf '#include <vector>\nint last(std::vector<int> v) { v.push_back(1); return v.back(); }\n' >unit.cpp
    unchanged g++ -O2 -S -o - unit.cpp
    between "$(share out '^cc1plus;')" 80 100
}
