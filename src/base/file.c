#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_descriptor(void *data) {
  int *descriptor = data;
  if (*descriptor >= 0)
    close(*descriptor);
  *descriptor = -1;
}

static int read_all(Arena *arena, int descriptor, size_t limit, Bytes *content) {
  struct stat status;
  if (fstat(descriptor, &status))
    return errno;
  if ((size_t)status.st_size > limit)
    return EFBIG;
  size_t capacity = (size_t)status.st_size + 2;
  char *data = arena_alloc(arena, capacity, 1);
  for (size_t size = 0; size <= limit;) {
    data = arena_grow(arena, data, size + 1, &capacity, 1);
    const ssize_t got = read(descriptor, data + size, capacity - size - 1);
    if (got == 0) {
      *content = (Bytes){data, size};
      return 0;
    }
    if (got < 0 && errno != EINTR)
      return errno;
    size += got < 0 ? 0 : (size_t)got;
  }
  return EFBIG;
}

int file_read(Arena *arena, const char *path, size_t limit, Bytes *content) {
  int *descriptor = NEW(arena, int);
  *descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (*descriptor < 0)
    return errno;
  arena_defer(arena, close_descriptor, descriptor);
  const int error = read_all(arena, *descriptor, limit, content);
  close_descriptor(descriptor);
  return error;
}

struct StagedFile {
  const char *path;
  Arena *arena;
  int nameless;          /* the new file, while it has no name and so cannot be left behind; or -1 */
  const char *temporary; /* its name; NULL when there is nothing to rename */
  Bytes direct;          /* for a pipe or device, which is written in place */
};

static int write_all(int descriptor, Bytes content) {
  int error = 0;
  while (content.size && !error) {
    const ssize_t put = write(descriptor, content.data, content.size);
    if (put >= 0)
      content = (Bytes){content.data + put, content.size - (size_t)put};
    else if (errno != EINTR)
      error = errno;
  }
  return error;
}

static int write_and_close(int descriptor, Bytes content) {
  const int error = write_all(descriptor, content);
  return close(descriptor) && !error ? errno : error;
}

static void discard(void *data) {
  StagedFile *staged = data;
  close_descriptor(&staged->nameless);
  if (staged->temporary)
    unlink(staged->temporary);
}

static bool holds(Arena *arena, const char *path, Bytes content) {
  Bytes old = {0};
  return file_read(arena, path, content.size, &old) == 0 && old.size == content.size &&
         (!old.size || memcmp(old.data, content.data, old.size) == 0);
}

static const char *temporary_name(const StagedFile *file, unsigned attempt) {
  return file_beside(file->arena, file->path, arena_printf(file->arena, ".foible-%d-%u", getpid(), attempt));
}

/* Some file systems have no nameless files, and one gets its name by way of /proc. */
static int open_nameless(const StagedFile *file) {
  if (access("/proc/self/fd", F_OK))
    return -1;
  return open(file_beside(file->arena, file->path, "."), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

static int give_name(StagedFile *file) {
  const char *nameless = arena_printf(file->arena, "/proc/self/fd/%d", file->nameless);
  for (unsigned attempt = 0; !file->temporary; attempt++) {
    const char *temporary = temporary_name(file, attempt);
    if (linkat(AT_FDCWD, nameless, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) == 0)
      file->temporary = temporary;
    else if (errno != EEXIST)
      return errno;
  }
  close_descriptor(&file->nameless);
  return 0;
}

int file_stage(Arena *arena, const char *path, Bytes content, StagedFile **staged) {
  StagedFile *file = *staged = NEW(arena, StagedFile);
  *file = (StagedFile){.path = path, .arena = arena, .nameless = -1};
  arena_defer(arena, discard, file);
  struct stat old;
  const bool exists = stat(path, &old) == 0;
  if (exists && S_ISDIR(old.st_mode))
    return EISDIR;
  if (exists && !S_ISREG(old.st_mode)) {
    file->direct = content;
    return 0;
  }
  if (exists && holds(arena, path, content))
    return 0;
  file->path = file_identity(arena, path);
  file->nameless = open_nameless(file);
  if (file->nameless >= 0) {
    if (exists)
      (void)fchmod(file->nameless, old.st_mode & 0777);
    return write_all(file->nameless, content);
  }
  for (unsigned attempt = 0;; attempt++) {
    const char *temporary = temporary_name(file, attempt);
    const int descriptor = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno == EEXIST)
      continue;
    if (descriptor < 0)
      return errno;
    file->temporary = temporary;
    if (exists)
      (void)fchmod(descriptor, old.st_mode & 0777);
    return write_and_close(descriptor, content);
  }
}

int file_commit(StagedFile *staged) {
  if (staged->direct.data) {
    const int descriptor = open(staged->path, O_WRONLY | O_CLOEXEC);
    return descriptor < 0 ? errno : write_and_close(descriptor, staged->direct);
  }
  const int error = staged->nameless >= 0 ? give_name(staged) : 0;
  if (error)
    return error;
  if (staged->temporary && rename(staged->temporary, staged->path))
    return errno;
  staged->temporary = NULL;
  return 0;
}

int file_write(Arena *arena, const char *path, Bytes content) {
  StagedFile *staged = NULL;
  const int error = file_stage(arena, path, content, &staged);
  if (!error)
    return file_commit(staged);
  discard(staged);
  staged->temporary = NULL;
  return error;
}

int file_make_folder(Arena *arena, const char *path) {
  char *partial = arena_printf(arena, "%s/", path);
  for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(partial, 0777) && errno != EEXIST)
      return errno;
    *slash = '/';
  }
  return 0;
}

const char *file_beside(Arena *arena, const char *beside, const char *path) {
  const char *slash = strrchr(beside, '/');
  if (!slash || path[0] == '/')
    return arena_strdup(arena, path);
  return arena_printf(arena, "%.*s/%s", (int)(slash - beside), beside, path);
}

const char *file_identity(Arena *arena, const char *path) {
  char real[PATH_MAX];
  return arena_strdup(arena, realpath(path, real) ? real : path);
}

const char *file_error(Arena *arena, int error) {
  const char *description = strerrordesc_np(error);
  return description ? description : arena_printf(arena, "error %d", error);
}
