/* What glibc 2.17 lacks, of all that gpuan uses. The tarball's build includes this before every file, so it
 * includes nothing of glibc's that would settle the file's feature macros. */
#ifndef GPUAN_PACKAGING_BACKPORTS_H
#define GPUAN_PACKAGING_BACKPORTS_H

#include <stddef.h>

/* Else <string.h> makes macros of its functions. */
#define __NO_STRING_INLINES

/* Linux's values, in the spelling of its own headers, which a file may include too. */
#define F_ADD_SEALS 1033
#define F_GET_SEALS 1034
#define F_SEAL_SHRINK 0x0002
#define GRND_NONBLOCK 0x0001
#define MADV_WIPEONFORK 18
#define O_TMPFILE (020000000 | O_DIRECTORY)
#define RENAME_NOREPLACE (1 << 0)

#include <linux/falloc.h>
#include <linux/memfd.h>
#include <linux/stat.h>

long getrandom(void *bytes, size_t size, unsigned flags);
int memfd_create(const char *name, unsigned flags);
int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags);
int statx(int folder, const char *path, int flags, unsigned mask, struct statx *status);

#endif
