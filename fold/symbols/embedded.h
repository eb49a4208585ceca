/* The files that a recording carries. They are untrusted, so they stay in memory and never get a name in any folder.
 * Each is unpacked when it is first opened. Any thread may call these. */
#pragma once

#include "formats/recording/description.h"

struct embedded_files;

struct embedded_files *embedded_create(void);
void embedded_destroy(struct embedded_files *files);

/* Takes a FACT_FILE or a FACT_FILE_PIECE. Of files with one role and key the first counts. */
void embedded_add(struct embedded_files *files, const struct fact *fact);
bool embedded_has(struct embedded_files *files, enum file_role role, const char *key);
/* A descriptor that stays open as long as `files`, or -1 if the file is absent or damaged. */
int embedded_open(struct embedded_files *files, enum file_role role, const char *key);
/* Warns of those that were needed and could not be unpacked. */
void embedded_warn(struct embedded_files *files, const char *input_name, const struct diagnostics *diagnostics);
