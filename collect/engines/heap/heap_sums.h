/* The sums of what each process has allocated, freed and leaked, by stack. Starts zeroed, but for `rate`. */
#pragma once

#include "collect/preload/protocol.h"
#include "formats/core/buffer.h"
#include "formats/core/map.h"

/* A sampled block stands for a fraction of blocks, so objects are counted in these parts of one. */
#define HEAP_OBJECT_PARTS 65536

/* Estimates, and the number of blocks that they rest on. */
struct tally {
    uint64_t bytes, object_parts, samples;
};

enum heap_sums_column {
    COLUMN_ALLOCATED,
    COLUMN_IN_USE, /* without what is leaked */
    COLUMN_AT_PEAK,
    COLUMN_LEAKED,
    COLUMN_COUNT,
};

struct site {
    size_t first_frame, frame_count;
    size_t mappings_size; /* how much of the image's mappings had come when its stack was taken */
    uint64_t peak_number; /* the peak that COLUMN_AT_PEAK was saved for */
    struct tally columns[COLUMN_COUNT];
    struct {
        uint64_t bytes, samples, freed;
    } written; /* as changes, so far; the owner keeps it */
};

/* One process, from its fork or exec to its exec or end. */
struct image {
    uint32_t id, pid, first_stack;
    char name[SHARED_NAME_BYTES];
    bool has_called_exec; /* so its memory is gone */
    bool has_ended, is_checked;
    bool has_news;          /* a message has come since the owner cleared this */
    bool is_released;       /* the owner has written that all its memory is free */
    struct buffer mappings; /* records of the stream, in order; the owner adds them */
    ARRAY(struct site) sites;
    ARRAY(uint64_t) frames;
    uint64_t bytes_in_use, peak_bytes, peak_number;
};

struct heap_sums {
    uint64_t rate;
    ARRAY(struct image) images;
    struct map by_id, by_pid; /* index + 1 */
};

void heap_sums_deinit(struct heap_sums *sums);
/* Enters a message. Returns its image, valid until the next message, or NULL where it refers to nothing known. */
struct image *heap_sums_add(struct heap_sums *sums, const struct message *message, struct span payload);
/* The latest image of a process, or NULL. */
struct image *heap_sums_image_of(const struct heap_sums *sums, uint32_t pid);

/* COLUMN_AT_PEAK is what the site held when its image held most. */
struct tally heap_sums_read(const struct image *image, const struct site *site, enum heap_sums_column column);
struct tally heap_sums_total(const struct heap_sums *sums, enum heap_sums_column column);
