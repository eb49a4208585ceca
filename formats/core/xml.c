#include "formats/core/xml.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <pthread.h>

enum {
    CHUNK_BYTES = 16 << 10,
    /* libxml2 gives an attribute as its name, prefix, namespace, and the start and end of its value. */
    ATTRIBUTE_FIELDS = 5,
};

struct xml_attributes {
    const xmlChar **fields;
    int count;
    struct buffer *value;
};

struct walk {
    const struct xml_handler *handler;
    struct error *error;
    xmlParserCtxt *parser;
    struct buffer text, value;
    size_t depth, bytes_since_tag;
    bool failed, finished;
};

struct span xml_attribute(const struct xml_attributes *attributes, const char *name)
{
    attributes->value->size = 0;
    for (int i = 0; i < attributes->count; i++) {
        const char **fields = (const char **)attributes->fields + i * ATTRIBUTE_FIELDS;
        struct span wanted = span_of(name);
        if ((fields[1] && !(span_take(&wanted, span_of(fields[1])) && span_take(&wanted, SPAN(":")))) ||
            !span_equal(wanted, span_of(fields[0])))
            continue;
        /* A parser that expands no entities leaves an ampersand as a character reference. */
        struct span rest = span_between(fields[3], fields[4]);
        for (const char *found; (found = span_find(rest, SPAN("&#38;")));) {
            buffer_add(attributes->value, span_between(rest.data, found + 1));
            rest = span_between(found + strlen("&#38;"), span_end(rest));
        }
        buffer_add(attributes->value, rest);
        break;
    }
    return buffer_span(attributes->value);
}

static void go_on_if(struct walk *walk, bool well)
{
    if (!well && !walk->failed) {
        walk->failed = true;
        error_prepend(walk->error, "line %d", xmlSAX2GetLineNumber(walk->parser));
        xmlStopParser(walk->parser);
    }
}

static bool open_element(struct walk *walk, struct span name, const struct xml_attributes *attributes, int namespaces)
{
    if (++walk->depth > LIMIT_XML_NESTING)
        return error_set(walk->error, "passes the XML nesting limit of %d levels", LIMIT_XML_NESTING);
    if (attributes->count + namespaces > LIMIT_XML_ATTRIBUTES)
        return error_set(walk->error, "an element passes the limit of %d attributes", LIMIT_XML_ATTRIBUTES);
    walk->text.size = walk->bytes_since_tag = 0;
    return walk->handler->open(walk->handler->context, name, attributes);
}

static void on_open(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int namespace_count,
                    const xmlChar **namespaces, int count, int defaulted, const xmlChar **fields)
{
    (void)prefix, (void)uri, (void)namespaces, (void)defaulted;
    struct walk *walk = context;
    struct xml_attributes attributes = {fields, count, &walk->value};
    go_on_if(walk, walk->failed || open_element(walk, span_of((const char *)name), &attributes, namespace_count));
}

static void on_close(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct walk *walk = context;
    go_on_if(walk, walk->failed || walk->handler->close(walk->handler->context, buffer_span(&walk->text)));
    walk->text.size = walk->bytes_since_tag = 0;
    walk->finished = --walk->depth == 0;
}

static void on_text(void *context, const xmlChar *text, int size)
{
    buffer_append(&((struct walk *)context)->text, text, (size_t)size);
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *external_id, const xmlChar *system_id)
{
    (void)name, (void)external_id, (void)system_id;
    struct walk *walk = context;
    go_on_if(walk, error_set(walk->error, "has a DOCTYPE, which is refused: XML is read without entities"));
}

static bool feed(struct walk *walk, struct span chunk)
{
    xmlParseChunk(walk->parser, chunk.data, (int)chunk.size, 0);
    if (walk->failed)
        return false;
    if (!walk->parser->wellFormed || walk->parser->disableSAX) {
        const xmlError *fault = xmlCtxtGetLastError(walk->parser);
        struct span message = span_of(fault && fault->message ? fault->message : "a syntax error"), first = message;
        span_take_field(&message, '\n', &first);
        return error_set(walk->error, "line %d: the XML is damaged: %.*s", fault ? fault->line : 0, SPAN_ARGS(first));
    }
    /* libxml2 holds a tag whole, and takes quadratic time over its attributes. */
    walk->bytes_since_tag += chunk.size;
    return walk->bytes_since_tag <= LIMIT_XML_PIECE_BYTES ||
           error_set(walk->error, "an XML tag or text passes the limit of %zu KiB", LIMIT_XML_PIECE_BYTES >> 10);
}

bool xml_walk(struct input *input, const struct xml_handler *handler, bool *cut, struct error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSAXHandler callbacks = {.initialized = XML_SAX2_MAGIC,
                               .startElementNs = on_open,
                               .endElementNs = on_close,
                               .characters = on_text,
                               .internalSubset = on_doctype};
    struct walk walk = {.handler = handler, .error = error};
    walk.parser = xmlCreatePushParserCtxt(&callbacks, &walk, NULL, 0, NULL);
    if (!walk.parser)
        memory_exhausted();
    /* The input has already been turned into UTF-8, whatever it declares. */
    xmlCtxtUseOptions(walk.parser, XML_PARSE_NONET | XML_PARSE_IGNORE_ENC | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
    bool fed = true;
    for (struct span chunk; fed && (chunk = span_head(input_peek(input, CHUNK_BYTES), CHUNK_BYTES)).size;) {
        fed = feed(&walk, chunk);
        input_skip(input, chunk.size);
    }
    *cut = !walk.finished;
    xmlFreeParserCtxt(walk.parser);
    buffer_deinit(&walk.text);
    buffer_deinit(&walk.value);
    return fed;
}
