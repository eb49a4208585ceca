#include "render/views/picture/scene.h"

#include <stdlib.h>

void scene_deinit(struct scene *scene)
{
    free(scene->fills.items);
    free(scene->headings.items);
    free(scene->boxes.items);
    arena_deinit(&scene->texts);
    *scene = (struct scene){0};
}

struct span scene_keep(struct scene *scene, struct span text)
{
    return text.size ? (struct span){arena_copy(&scene->texts, text), text.size} : SPAN("");
}
