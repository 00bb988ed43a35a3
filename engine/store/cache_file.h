/* Where a cache may live, and opening it there without ever touching a file that is not ours. */
#ifndef GPUAN_STORE_CACHE_FILE_H
#define GPUAN_STORE_CACHE_FILE_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

enum cache_place { CACHE_BESIDE_INPUT, CACHE_IN_USER_FOLDER, CACHE_IN_MEMORY };

/* The path for the caller to free, or NULL if there is none for this place. */
char *cache_file_path(const char *input_path, enum cache_place place);

/* A path in the user's cache folder, which is made if need be; NULL if the user has none. */
char *cache_file_in_user_folder(uint64_t key, const char *suffix);

/* Opens or creates the cache at `path`, readable by those who can read `input_path`. NULL if the file
 * is something else, or cannot be made. A cache that was copied here is replaced without being read. */
sqlite3 *cache_file_open(const char *path, const char *input_path);

/* Marks a new database as ours, inside its first transaction. */
#define CACHE_FILE_MARK_SQL "PRAGMA application_id = 1735421539" /* "gpnc" */

#endif
