/* --cp: flamegraph.pl's ./palette.map, whose lines are "NAME->rgb(R,G,B)". */
#pragma once

#include "render/views/picture/picture.h"

/* Gives the picture's frames the colours that the file names, and adds the others to it. Runs may overlap. */
bool palette_file_apply(struct picture *picture, struct error *error);
