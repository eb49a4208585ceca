# Made-up runs whose truth is known, for the tests of the gate: `load verdicts`.

# timed FILE FACTS STACK_AND_MILLISECONDS...: a CPU profile. FACTS are further fields of its header, or ''.
timed() {
    local file=$1 facts=$2
    shift 2
    mkdir -p "$(dirname "$file")"
    printf '%s\n' "$@" | FACTS=$facts awk '{ sum += $NF; $NF = $NF "000000"; print }
        END { printf "# flamepipe {\"version\":1,\"event\":\"cpu-clock\",\"unit\":\"nanoseconds\",\"root\":\"comm\"," \
            "\"samples\":%d%s%s}\n", sum, ENVIRON["FACTS"] == "" ? "" : ",", ENVIRON["FACTS"] }' >"$file"
}

# paired FILE PAIRING BEFORE AFTER [SPEED]: eight rounds on a machine whose speed varies by 40%. parse takes BEFORE and
# AFTER milliseconds, and the rest of the program 7,000. JITTER scales what the two sides do not share.
paired() {
    mkdir -p "$(dirname "$1")"
    awk -v pairing="$2" -v before="$3" -v after="$4" -v speed="${5:-1}" -v jitter="${JITTER:-1}" 'BEGIN {
        split("before after", sides); split("prog;main;eval prog;main;print prog;main;parse", stacks)
        for (s = 1; s <= 2; s++) for (r = 1; r <= 8; r++) {
            split("4000 3000 " (s == 1 ? before : after), costs); sum = 0
            for (f = 1; f <= 3; f++) {
                ms = int(costs[f] * speed * (1 + r * 3 % 8 / 20) * (1 + (r + 2 * s + f) % 4 * jitter / 1000))
                rounds[f, s] = rounds[f, s] (r > 1 ? "," : "") ms "000000"; sums[f, s] += ms; sum += ms
            }
            printf "# flamepipe-run {\"side\":\"%s\",\"round\":%d,\"rounds\":8,\"pairing\":\"%s\",\"version\":1," \
                "\"event\":\"cpu-clock\",\"unit\":\"nanoseconds\",\"root\":\"comm\",\"samples\":%d,\"ended\":\"exit 0\"," \
                "\"cpu_ns\":%d000000,\"elapsed_ns\":%d000000,\"peak_rss_bytes\":%d}\n",
                sides[s], r, pairing, sum, sum, sum, 1048576 * (s == 2 && after != before ? 30 : 20)
        }
        for (f = 1; f <= 3; f++)
            printf "# flamepipe-rounds %s {\"before\":[%s],\"after\":[%s]}\n%s %d000000 %d000000\n",
                stacks[f], rounds[f, 1], rounds[f, 2], stacks[f], sums[f, 1], sums[f, 2]
    }' >"$1"
}
