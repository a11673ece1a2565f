/* Whole files. The functions that can fail give 0, or an errno. */
#ifndef FOIBLE_BASE_FILE_H
#define FOIBLE_BASE_FILE_H

#include "base/text.h"

/* A NUL follows the content. A file of more than `limit` bytes gives EFBIG. */
int file_read(Arena *arena, const char *path, size_t limit, Bytes *content);

/* Replacing a file in two steps, so that several can be replaced together: staging does all that can run out of
 * room, and committing renames. What is staged and not committed is removed with the arena. */
typedef struct StagedFile StagedFile;
int file_stage(Arena *arena, const char *path, Bytes content, StagedFile **staged);
int file_commit(StagedFile *staged);
/* Both steps. A reader sees the old file or the new one, and an unchanged file is not touched. */
int file_write(Arena *arena, const char *path, Bytes content);

/* Makes the folder and those above it. */
int file_make_folder(Arena *arena, const char *path);
/* `path`, taken as relative to the folder that holds the file `beside`. */
const char *file_beside(Arena *arena, const char *beside, const char *path);
/* The one name of a file, however its path is spelled: absolute, and through no link. `path` if it has none. */
const char *file_identity(Arena *arena, const char *path);
const char *file_error(Arena *arena, int error);

#endif
