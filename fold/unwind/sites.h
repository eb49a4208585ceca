/* A site is one instruction of one binary, with all that has been worked out about it. Every process that runs the
 * binary shares it, and it never moves. */
#pragma once

#include "fold/symbols/symbolizer.h"
#include "fold/unwind/address_space.h"
#include "fold/unwind/cfi.h"
#include "fold/unwind/trace.h"

enum site_role {
    ROLE_UNSTUDIED,
    ROLE_PLAIN,
    ROLE_ROOT,           /* no stack goes on from here */
    ROLE_NEAR_ROOT,      /* main and the like: only the C library's start-up code is below */
    ROLE_STARTS_THREAD,  /* clone: the root in a new thread, and a plain call in its parent */
    ROLE_SWITCHES_STACK, /* its caller is on another stack */
    ROLE_INTERRUPTS,     /* a signal handler made it look called, from an instruction that has not run yet */
};

/* What ends in a site's byte. */
enum site_call {
    CALL_UNSTUDIED,
    CALL_NONE,
    CALL_DIRECT,
    CALL_INDIRECT, /* or the code cannot be read */
};

/* A place in a function of a runtime. */
struct site_function {
    enum frame_kind kind;
    uint32_t line;    /* 0 where not known */
    const char *file; /* "" where not known */
};

struct site {
    const struct cfi_rule *rule;
    struct binary *binary; /* NULL for a frame that is only a text, and in generated code */
    struct generated_code *generated;
    uint64_t offset;
    bool has_rule; /* whether it has been looked for */
    uint8_t role, call;
    frame_id frame;        /* the owner's to use */
    int32_t call_distance; /* from the offset to the target of a direct call */
    struct site_code *code;
    const char *text;
    const struct site_function *function; /* with a text that is a runtime's function */
};

/* The rules of trace.h, the most trusted first. */
enum trace_kind {
    TRACE_SINCE_ENTRY,
    TRACE_UNTIL_RETURN,
    TRACE_SINCE_PROLOGUE,
    TRACE_KINDS,
};

/* The function around a site, as its code shows it. */
struct site_code {
    bool has_start;
    uint64_t start; /* an offset */
    uint8_t traced; /* a bit for each kind that has been tried */
    const struct traced_rule *rules[TRACE_KINDS];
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
struct site *sites_in_generated(struct sites *sites, struct generated_code *code, uint64_t offset);
struct site *sites_of_text(struct sites *sites, struct span text);
/* A frame that a runtime has named. The texts are copied, and may be anything. A name in brackets counts as none. It
 * hashes the texts, so keep the result. */
struct site *sites_of_function(struct sites *sites, enum frame_kind kind, struct span name, struct span file,
                               uint32_t line);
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

void sites_study_call(struct sites *sites, struct site *site);

static inline enum site_call sites_call(struct sites *sites, struct site *site)
{
    if (site->call == CALL_UNSTUDIED)
        sites_study_call(sites, site);
    return site->call;
}

/* The offset that a CALL_DIRECT goes to. */
static inline uint64_t site_call_target(const struct site *site)
{
    return site->offset + (uint64_t)(int64_t)site->call_distance;
}

/* NULL where the site's code cannot be read. */
struct tracer *sites_tracer(struct sites *sites, const struct site *site);

/* These may wait for the binary's symbols, so they are for when the rule has no answer. */
enum site_role sites_role(struct sites *sites, struct site *site);
bool site_is_named(const struct site *site, const char *name);
const struct site_code *sites_code(struct sites *sites, struct site *site);
/* Whether the frame pointer points at a record of this call. Needs sites_tracer. */
bool sites_has_frame_record(struct sites *sites, struct site *site);
/* NULL where that kind of trace finds none. Needs sites_tracer. */
const struct traced_rule *sites_trace(struct sites *sites, struct site *site, enum trace_kind kind, bool is_exact);
