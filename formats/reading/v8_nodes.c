#include "formats/reading/v8_nodes.h"

#include <stdlib.h>

#include "formats/core/names/runtime_names.h"

#define ON_PATH UINT32_MAX

struct v8_link {
    int64_t other;
    uint32_t owner; /* the index of the node that states it */
    bool to_parent;
};

struct v8_tick {
    uint64_t count;
    uint32_t line;
};

void v8_nodes_deinit(struct v8_nodes *nodes)
{
    free(nodes->all.items);
    free(nodes->links.items);
    free(nodes->ticks.items);
    map_deinit(&nodes->by_id);
    buffer_deinit(&nodes->text);
}

static uint64_t take_count(struct json_cursor *json)
{
    int64_t count = json_take_integer(json);
    if (count < 0)
        json_fail(json, "a count is negative");
    return (uint64_t)count;
}

static bool has_room(struct v8_nodes *nodes)
{
    size_t most = nodes->all.count > nodes->links.count ? nodes->all.count : nodes->links.count;
    return importer_may_hold(nodes->importer, most > nodes->ticks.count ? most : nodes->ticks.count, "nodes");
}

static void take_ticks(struct v8_nodes *nodes, struct v8_node *node, struct json_cursor *json)
{
    node->next_tick = (uint32_t)nodes->ticks.count;
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        struct v8_tick tick = {0};
        struct span key;
        for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
            if (span_equal(key, SPAN("line")))
                tick.line = importer_line(json_take_integer(json));
            else if (span_equal(key, SPAN("ticks")))
                tick.count = take_count(json);
            else
                json_skip(json);
        }
        if (tick.count && nodes->ticks.count <= LIMIT_TABLE_ENTRIES)
            ARRAY_PUSH(&nodes->ticks, tick);
    }
    node->end_tick = (uint32_t)nodes->ticks.count;
}

/* These members are the node's own in the old layout, where lines count from 1, and its "callFrame"'s in the new. */
static void take_frame_member(struct v8_nodes *nodes, struct v8_node *node, struct json_cursor *json, struct span key,
                              int first_line)
{
    struct profile *profile = nodes->importer->profile;
    if (span_equal(key, SPAN("functionName")))
        node->name = profile_add_string(profile, json_take_string(json, &nodes->text));
    else if (span_equal(key, SPAN("url")))
        node->url = profile_add_string(profile, json_take_string(json, &nodes->text));
    else if (span_equal(key, SPAN("lineNumber")))
        node->line = json_take_integer(json) % UINT32_MAX + 1 - first_line;
    else
        json_skip(json);
}

static void take_member(struct v8_nodes *nodes, struct v8_node *node, struct json_cursor *json, struct span key)
{
    if (span_equal(key, SPAN("id"))) {
        node->id = json_take_integer(json);
    } else if (span_equal(key, SPAN("hitCount"))) {
        node->hits = take_count(json);
    } else if (span_equal(key, SPAN("positionTicks"))) {
        take_ticks(nodes, node, json);
    } else if (span_equal(key, SPAN("selfSize"))) {
        json_fail(json, "this is V8's heap profile, which is not read; record a CPU profile with --cpu-prof");
    } else if (span_equal(key, SPAN("callFrame"))) {
        for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);)
            take_frame_member(nodes, node, json, key, 0);
    } else {
        take_frame_member(nodes, node, json, key, 1);
    }
}

static void take_link(struct v8_nodes *nodes, struct json_cursor *json, bool to_parent)
{
    struct v8_link link = {json_take_integer(json), (uint32_t)nodes->all.count, to_parent};
    if (nodes->links.count <= LIMIT_TABLE_ENTRIES)
        ARRAY_PUSH(&nodes->links, link);
}

bool v8_nodes_read_list(struct v8_nodes *nodes, struct json_cursor *json)
{
    for (bool listed = json_enter_array(json); listed && json_next_item(json);) {
        struct v8_node node = {0};
        struct span key;
        for (bool entered = json_enter_object(json); entered && json_next_member(json, &key);) {
            if (span_equal(key, SPAN("parent")))
                take_link(nodes, json, true);
            else if (!span_equal(key, SPAN("children")))
                take_member(nodes, &node, json, key);
            else if (json_enter_array(json))
                while (json_next_item(json))
                    take_link(nodes, json, false);
        }
        ARRAY_PUSH(&nodes->all, node);
        if (!has_room(nodes))
            return false;
    }
    return json_cursor_check(json, nodes->importer->error);
}

/* Enters a nested node, and returns its index + 1. */
static uint32_t open_node(struct v8_nodes *nodes, struct json_cursor *json, uint32_t parent)
{
    if (!json_enter_object(json))
        json_fail(json, "a node is null");
    ARRAY_PUSH(&nodes->all, (struct v8_node){.parent = parent});
    return (uint32_t)nodes->all.count;
}

bool v8_nodes_read_head(struct v8_nodes *nodes, struct json_cursor *json)
{
    bool among_children = false;
    for (uint32_t current = open_node(nodes, json, 0); current && !json->fault;) {
        struct span key;
        if (among_children) {
            if (json_next_item(json))
                current = open_node(nodes, json, current);
            among_children = false;
        } else if (!json_next_member(json, &key)) {
            current = nodes->all.items[current - 1].parent;
            among_children = true;
        } else if (span_equal(key, SPAN("children"))) {
            among_children = json_enter_array(json);
        } else {
            take_member(nodes, &nodes->all.items[current - 1], json, key);
        }
        if (!has_room(nodes))
            return false;
    }
    return json_cursor_check(json, nodes->importer->error);
}

struct v8_node *v8_node_with_id(const struct v8_nodes *nodes, int64_t id)
{
    uint64_t index = map_get(&nodes->by_id, (uint64_t)id);
    return index ? &nodes->all.items[index - 1] : NULL;
}

static bool find_parents(struct v8_nodes *nodes)
{
    for (size_t i = 0; i < nodes->all.count; i++)
        *map_slot(&nodes->by_id, (uint64_t)nodes->all.items[i].id) = i + 1;
    for (size_t i = 0; i < nodes->links.count; i++) {
        struct v8_link link = nodes->links.items[i];
        uint32_t other = (uint32_t)map_get(&nodes->by_id, (uint64_t)link.other);
        if (!other)
            return error_set(nodes->importer->error, "node %lld is named but not listed", (long long)link.other);
        if (link.to_parent)
            nodes->all.items[link.owner].parent = other;
        else
            nodes->all.items[other - 1].parent = link.owner + 1;
    }
    return true;
}

static frame_id frame_of(struct v8_nodes *nodes, const struct v8_node *node)
{
    struct profile *profile = nodes->importer->profile;
    struct span name = profile_string(profile, node->name), url = profile_string(profile, node->url);
    span_take(&url, SPAN("file://"));
    struct frame frame = {.file = profile_add_string(profile, url), .line = url.size ? importer_line(node->line) : 0};
    nodes->text.size = 0;
    name_add_javascript(&nodes->text, name, url, frame.line);
    frame.name = importer_name(nodes->importer, buffer_span(&nodes->text));
    return profile_add_frame(profile, &frame);
}

static bool place_node(struct v8_nodes *nodes, struct v8_node *node)
{
    struct profile *profile = nodes->importer->profile;
    const struct v8_node *parent = node->parent ? &nodes->all.items[node->parent - 1] : NULL;
    if (parent && parent->depth == ON_PATH)
        return error_set(nodes->importer->error, "node %lld is its own ancestor", (long long)node->id);
    node->depth = parent ? parent->depth + 1 : 1;
    node->stack = parent ? parent->stack : nodes->root;
    if (parent || !span_equal(profile_string(profile, node->name), SPAN("(root)")))
        node->stack = profile_add_stack(profile, node->stack, frame_of(nodes, node));
    return importer_may_descend(nodes->importer, node->depth);
}

bool v8_nodes_link(struct v8_nodes *nodes)
{
    bool linked = find_parents(nodes);
    ARRAY(struct v8_node *) path = {0};
    for (uint32_t first = 1; linked && first <= nodes->all.count; first++) {
        for (uint32_t at = first; at && !nodes->all.items[at - 1].depth; at = nodes->all.items[at - 1].parent) {
            nodes->all.items[at - 1].depth = ON_PATH;
            ARRAY_PUSH(&path, &nodes->all.items[at - 1]);
        }
        while (linked && path.count)
            linked = place_node(nodes, path.items[--path.count]);
    }
    free(path.items);
    return linked && profile_check(nodes->importer->profile, nodes->importer->error);
}

stack_id v8_node_take_stack(struct v8_nodes *nodes, struct v8_node *node, uint64_t *count)
{
    struct profile *profile = nodes->importer->profile;
    if (node->stack == nodes->root)
        return importer_marker(nodes->importer, nodes->root, UNKNOWN_NAME);
    struct stack stack = profile_stack(profile, node->stack);
    struct frame frame = *profile_frame(profile, stack.frame);
    if (node->next_tick == node->end_tick || !frame.file)
        return node->stack;
    struct v8_tick *tick = &nodes->ticks.items[node->next_tick];
    *count = *count < tick->count ? *count : tick->count;
    tick->count -= *count;
    node->next_tick += tick->count == 0;
    frame.line = tick->line;
    return profile_add_stack(profile, stack.parent, profile_add_frame(profile, &frame));
}
