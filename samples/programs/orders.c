/* A fixed amount of ordinary work, for comparing runs: it writes orders as text, parses them, looks up each customer
 * and sorts the totals. Unlike split.c it does not watch a clock, so its time drifts as a real program's does.
 *
 * Built with a small -DBUCKETS, such as 512, it has a regression in find_customer. Usage: orders [ROUNDS] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef BUCKETS
#define BUCKETS 8192
#endif
#define KEPT __attribute__((noinline))

enum {
    CUSTOMERS = 8000,
    ORDERS = 40000,
    LINE_BYTES = 48,
};

struct customer {
    char name[16];
    double total;
    struct customer *next;
};

struct ledger {
    struct customer customers[CUSTOMERS], *buckets[BUCKETS];
    size_t count;
};

static KEPT void write_orders(char (*lines)[LINE_BYTES], uint64_t *seed)
{
    for (size_t i = 0; i < ORDERS; i++) {
        *seed = *seed * 6364136223846793005U + 1442695040888963407U;
        unsigned draw = (unsigned)(*seed >> 33);
        snprintf(lines[i], LINE_BYTES, "customer%05u,%u.%02u", draw % CUSTOMERS, draw % 997, draw % 89);
    }
}

static KEPT uint32_t hash_name(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return hash;
}

static KEPT struct customer *find_customer(struct ledger *ledger, const char name[16])
{
    struct customer **link = &ledger->buckets[hash_name(name) % BUCKETS];
    while (*link && memcmp((*link)->name, name, sizeof(*link)->name) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = &ledger->customers[ledger->count++];
        memcpy((*link)->name, name, sizeof(*link)->name);
    }
    return *link;
}

static KEPT double parse_order(const char *line, char name[16])
{
    size_t length = strcspn(line, ",");
    memset(name, 0, 16);
    memcpy(name, line, length);
    return strtod(line + length + 1, NULL);
}

static KEPT void book_orders(struct ledger *ledger, char (*lines)[LINE_BYTES])
{
    for (size_t i = 0; i < ORDERS; i++) {
        char name[16];
        double amount = parse_order(lines[i], name);
        find_customer(ledger, name)->total += amount;
    }
}

static int by_total(const void *a, const void *b)
{
    double first = ((const struct customer *)a)->total, second = ((const struct customer *)b)->total;
    return (first < second) - (first > second);
}

static KEPT double rank_customers(struct ledger *ledger)
{
    qsort(ledger->customers, ledger->count, sizeof ledger->customers[0], by_total);
    return ledger->customers[0].total;
}

int main(int argc, char **argv)
{
    static char lines[ORDERS][LINE_BYTES];
    static struct ledger ledger;
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    uint64_t seed = 1;
    double best = 0;
    for (long round = 0; round < rounds; round++) {
        memset(&ledger, 0, sizeof ledger);
        write_orders(lines, &seed);
        book_orders(&ledger, lines);
        best += rank_customers(&ledger);
    }
    printf("%.2f\n", best);
    return 0;
}
