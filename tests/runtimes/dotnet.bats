#!/usr/bin/env bats
# .NET, which Debian does not have: `make test-runtimes`.
load ../cli/helpers
load ../cli/runtimes

setup() {
    common_setup
    runtime_setup dotnet
    local references=("$DOTNET_ROOT"/packs/Microsoft.NETCore.App.Ref/*/ref/*/*.dll)
    dotnet "$DOTNET_ROOT"/sdk/*/Roslyn/bincore/csc.dll -nologo -optimize "${references[@]/#/-r:}" -out:Split.dll Split.cs
    echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}' >Split.runtimeconfig.json
}
teardown() { common_teardown; }

@test "dotnet: the known split, and no file is left" {
    as_user collect -q -F 3999 sh -c 'dotnet Split.dll split 2.5; true' | fold --pid >out
    check_shares out n
    [[ -z $(left_behind out) ]]
}

@test "dotnet: a chain of tiny methods" {
    check_chain dotnet Split.dll tiny 200000
}
