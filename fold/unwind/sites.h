/* A site is one instruction of one binary, with all that has been worked out about it. Every process that runs the
 * binary shares it, and it never moves. */
#pragma once

#include "fold/arch/code.h"
#include "fold/symbols/symbolizer.h"
#include "fold/unwind/address_space.h"
#include "fold/unwind/cfi.h"

enum site_role {
    ROLE_UNSTUDIED,
    ROLE_PLAIN,
    ROLE_ROOT,           /* no stack goes on from here */
    ROLE_NEAR_ROOT,      /* main and the like: only the C library's start-up code is below */
    ROLE_STARTS_THREAD,  /* clone: the root in a new thread, and a plain call in its parent */
    ROLE_SWITCHES_STACK, /* its caller is on another stack */
    ROLE_INTERRUPTS,     /* a signal handler made it look called, from an instruction that has not run yet */
};

struct site {
    const struct cfi_rule *rule;
    struct binary *binary; /* NULL for a frame that is only a text */
    uint64_t offset;
    bool has_rule; /* whether it has been looked for */
    uint8_t role;
    frame_id frame; /* the owner's to use */
    struct site_function *function;
    const char *text;
};

/* The function around a site, as its code shows it. */
struct site_function {
    bool is_known;
    uint64_t start;           /* an offset */
    struct prologue prologue; /* as far as it has run at the site */
};

struct site_cache_line {
    uint64_t address, version;
    struct site *site;
};

#define SITE_CACHE_LINES 16384

struct sites {
    struct symbolizer *symbolizer;
    const struct arch *arch;               /* NULL where stacks cannot be unwound */
    ARRAY(struct binary_sites *) binaries; /* by the binary's index */
    struct interner texts;
    struct map by_text;
    struct arena arena;
    struct site_cache_line *cache;
};

void sites_init(struct sites *sites, struct symbolizer *symbolizer);
void sites_deinit(struct sites *sites);

struct site *sites_in_binary(struct sites *sites, struct binary *binary, uint64_t offset);
struct site *sites_of_text(struct sites *sites, struct span text);
struct site *sites_find_slowly(struct sites *sites, const struct address_space *space, uint64_t address);

static inline struct site_cache_line *sites_cache_line(const struct sites *sites, uint64_t address)
{
    return &sites->cache[(address ^ address >> 14) % SITE_CACHE_LINES];
}

/* NULL where nothing is mapped. */
static inline struct site *sites_find(struct sites *sites, const struct address_space *space, uint64_t address)
{
    const struct site_cache_line *line = sites_cache_line(sites, address);
    return line->address == address && line->version == space->version ? line->site
                                                                       : sites_find_slowly(sites, space, address);
}

void sites_load_rule(struct sites *sites, struct site *site);

/* NULL where the binary has none. Needs `arch`. */
static inline const struct cfi_rule *sites_rule(struct sites *sites, struct site *site)
{
    if (!site->has_rule)
        sites_load_rule(sites, site);
    return site->rule;
}

/* Whether a call can end in this byte. */
bool site_may_end_call(const struct site *site);

/* These two may wait for the binary's symbols, so they are for when the rule has no answer. */
enum site_role sites_role(struct sites *sites, struct site *site);
const struct site_function *sites_function(struct sites *sites, struct site *site);
