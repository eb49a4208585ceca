#include "render/views/picture/palette_file.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>

#define PALETTE_PATH "palette.map"

struct known_colours {
    struct interner names;
    ARRAY(rgb) colours; /* by id, less one */
};

static void known_colours_deinit(struct known_colours *known)
{
    interner_deinit(&known->names);
    free(known->colours.items);
}

static void remember(struct known_colours *known, struct span name, rgb colour)
{
    if (interner_add(&known->names, name) > known->colours.count)
        ARRAY_PUSH(&known->colours, colour);
}

static bool parse_line(struct known_colours *known, struct span line)
{
    /* The last arrow, since a name may be "operator->". */
    const char *arrow = line.size ? memrchr(line.data, '>', line.size) : NULL;
    rgb colour;
    if (!arrow || arrow == line.data || arrow[-1] != '-' ||
        !colour_parse(span_trim(span_between(arrow + 1, span_end(line))), &colour))
        return span_trim(line).size == 0;
    remember(known, span_between(line.data, arrow - 1), colour);
    return true;
}

static bool read_colours(struct known_colours *known, FILE *file, struct error *error)
{
    char *line = NULL;
    size_t capacity = 0, number = 0;
    bool good = true, ended = true;
    for (ssize_t size; good && (size = getline(&line, &capacity, file)) > 0; number++) {
        good = parse_line(known, (struct span){line, (size_t)size});
        ended = line[size - 1] == '\n';
    }
    free(line);
    if (!good)
        return error_set(error, PALETTE_PATH ": line %zu is not NAME->rgb(R,G,B); mend it or remove the file", number);
    if (!ended)
        fputc('\n', file);
    return true;
}

static void exchange_colours(struct picture *picture, struct known_colours *known, FILE *file)
{
    for (size_t i = OUTLINE_FIRST_FRAME; i < picture->outline.frames.count; i++) {
        struct span text = picture->outline.frames.items[i].text;
        uint32_t id = interner_find(&known->names, text);
        rgb colour = picture->styles[i].colour;
        if (id && id <= known->colours.count) {
            picture->styles[i].colour = known->colours.items[id - 1];
        } else if (text.size) {
            fwrite(text.data, 1, text.size, file);
            fprintf(file, "->rgb(%u,%u,%u)\n", RED_OF(colour), GREEN_OF(colour), BLUE_OF(colour));
        }
    }
}

bool palette_file_apply(struct picture *picture, struct error *error)
{
    FILE *file = fopen(PALETTE_PATH, "a+e");
    if (!file)
        return error_system(error, errno, "--cp cannot open " PALETTE_PATH);
    /* Where the file system has no locks, the worst outcome is a repeated line. */
    (void)flock(fileno(file), LOCK_EX);
    rewind(file);
    CLEANUP(known_colours_deinit) struct known_colours known = {0};
    bool read = read_colours(&known, file, error);
    if (read)
        exchange_colours(picture, &known, file);
    bool failed = ferror(file);
    if ((fclose(file) != 0 || failed) && read)
        return error_system(error, errno, "--cp cannot update " PALETTE_PATH);
    return read;
}
