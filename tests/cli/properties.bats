#!/usr/bin/env bats
# Seeded properties on random profiles. PROPERTY_ROUNDS tries more seeds; tests/unit/*/cut_test.c cut the other formats.
load helpers

setup() {
    common_setup
    need python3
}

holds() {
    python3 -B "$BATS_TEST_DIRNAME/properties.py" "$1" "${PROPERTY_ROUNDS:-8}"
}

@test "every reader gives each stack its weight" { holds readers; }

@test "every filter keeps or drops exactly what it says" { holds filters; }

@test "pictures, pages and JSON keep every weight" { holds outputs; }

# bats test_tags=no-sanitizer
@test "a streamed file cut at any byte gives its first samples, or an error" {
    PROPERTY_ROUNDS=1 holds cuts
}

@test "folding is associative, in any grouping and order of mixed formats" { holds associativity; }

@test "every format that is read has a writer for these tests" {
    run -1 fold <<<'no profile'
    PYTHONPATH=$BATS_TEST_DIRNAME python3 -B -c 'import sys, profile_writers
assert set(sys.argv[1].split(", ")) <= set(profile_writers.WRITERS)' "${output##*: }"
}
