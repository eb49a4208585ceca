#!/usr/bin/env bats
# make install, uninstall, dist and deb, from a copy of the sources that is then removed.
# bats file_tags=test-all,no-sanitizer
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    mkdir clone
    tar -C "$ROOT" --exclude=./build --exclude=./.git --exclude=node_modules -c . | tar -C clone -x
    git -C clone init -q
    git -C clone add -A
    git -C clone -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q -m sources
    unset MAKEFLAGS MFLAGS BUILD
    make -s -C clone dist
    tar -xf clone/build/flamepipe-*.tar.gz
    mv flamepipe-* unpacked
    local make=(make -s -C unpacked -j"$(nproc)" CFLAGS='-O1 -frecord-gcc-switches' "LDFLAGS=-Wl,-z,now")
    "${make[@]}" install PREFIX="$PWD/my tools" >/dev/null
    "${make[@]}" install DESTDIR="$PWD/staged" PREFIX=/opt/x
    find staged ! -type d >staged.before
    "${make[@]}" uninstall DESTDIR="$PWD/staged" PREFIX=/opt/x
    if command -v dpkg-shlibdeps >/dev/null; then
        "${make[@]}" deb
        mv unpacked/build/*.deb flamepipe.deb
    fi
    rm -rf clone unpacked
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    set -o pipefail
    PREFIX="$BATS_FILE_TMPDIR/my tools"
}

runs_main_job_and_heap() {
    export PATH=$1/bin:/usr/bin:/bin
    build_sample split
    [[ $(command -v fold) == /usr/bin/fold ]]
    flamepipe collect ./split 0.3 | flamepipe fold | flamepipe render >out.svg
    grep -q '<title>descend (' out.svg
    echo 'split ./split 0.05' >benchmarks.txt
    BASE_TREE=. RUNS=1 FAIL_OVER=1000 flamepipe gate benchmarks.txt
    [[ -s profile-report/split.svg ]]
    eval "$(flamepipe env)"
    collect --heap --heap-rate 1 sort /etc/passwd 2>/dev/null | fold >heap.folded
    [[ $(header heap.folded .unit) == bytes ]]
    [[ $(echo abcdef | fold -w 3 | xargs) == 'abc def' ]]
}

@test "the installed tools run, and only the launcher is on the PATH" {
    [[ $(ls "$PREFIX/bin") == flamepipe ]]
    runs_main_job_and_heap "$PREFIX"
    run -2 flamepipe nonsense
}

@test "the unpacked package runs, and depends on its libraries" {
    need dpkg-shlibdeps
    dpkg-deb -x "$BATS_FILE_TMPDIR/flamepipe.deb" root
    [[ $(dpkg-deb -f "$BATS_FILE_TMPDIR/flamepipe.deb" Depends) == *libcairo2*libdw1* ]]
    runs_main_job_and_heap "$PWD/root/usr"
}

@test "DESTDIR is honoured, and uninstall removes every file" {
    grep -qx staged/opt/x/include/flamepipe.h "$BATS_FILE_TMPDIR/staged.before"
    [[ -z $(find "$BATS_FILE_TMPDIR/staged" ! -type d) ]]
}

@test "CFLAGS and LDFLAGS are honoured" {
    for program in "$PREFIX"/libexec/flamepipe/*/*; do
        readelf -d "$program" | grep NOW >/dev/null
        readelf -p .GCC.command.line "$program" | grep -- ' -O1 ' >/dev/null
    done
}

@test "the man pages list every option" {
    need man
    for tool in collect fold render; do
        MANWIDTH=200 LC_ALL=C man --warnings -l "$PREFIX/share/man/man1/flamepipe-$tool.1" >page 2>warnings
        [[ ! -s warnings ]]
        for option in $("$BUILD/bin/$tool" --help-all | grep -oE '^  (-., )?--[a-z-]+' | grep -oE -- '--.*'); do
            grep -qe "$option" page
        done
    done
}

@test "bash completes tools, options and their choices" {
    # shellcheck disable=SC1091
    source "$PREFIX/share/bash-completion/completions/flamepipe"
    completes() {
        COMP_WORDS=(flamepipe "$@") COMP_CWORD=$# COMPREPLY=()
        _flamepipe flamepipe "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    [[ $(completes re) == render && $(completes fold --no-in) == --no-inline && $(completes fold --order t) == time ]]
}

@test "zsh hands each tool's options to _arguments" {
    need zsh
    # shellcheck disable=SC2016
    zsh -f -c '_arguments() { print -l -- "$@" }; words=(flamepipe fold --o); CURRENT=3; source "$1"' zsh \
        "$PREFIX/share/zsh/site-functions/_flamepipe" >specs
    grep -q '^\*--order\[.*\]:value:(name time)$' specs
}

@test "plain make names a library that is missing" {
    PKG_CONFIG_LIBDIR=/nonexistent run -2 make -s -C "$ROOT" check-libraries
    [[ $output == *"cannot be built without: "*cairo*libdw* ]]
}
