/* The parts of the json export that a batch's summary.json has too. docs/reference/json.md describes them. */
#pragma once

#include <jansson.h>

#include "render/analysis/gate/verdict.h"

#define JSON_VERSION 1

/* A string of the printable form of `text`; null for NULL. */
json_t *json_of_text(const char *text);
json_t *json_of_span(struct span text);
/* An integer where it is one. */
json_t *json_of_amount(double amount);
/* To four decimals. */
json_t *json_of_rounded(double value);
/* Its percentage is of `base`. */
json_t *json_of_change(struct change change, double base);
/* Sets "verdict" and "gate". */
void json_set_verdict(json_t *object, const struct verdict *verdict);
/* Prints it and lets it go. */
void json_finish(json_t *document, FILE *stream);

/* As json_finish, for a document whose last member is a list too long to be held: each item is printed and let go as
 * it comes. */
struct json_list {
    FILE *stream;
    size_t count;
};
struct json_list json_list_begin(json_t *document, const char *key, FILE *stream);
void json_list_add(struct json_list *list, json_t *item);
void json_list_end(const struct json_list *list);
