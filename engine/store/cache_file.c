#include "engine/store/cache_file.h"

#include "engine/io/locks.h"
#include "engine/store/cache.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { USER_VERSION_OFFSET = 60, APPLICATION_ID_OFFSET = 68, WAIT_FOR_WRITER_MS = 60 * 60 * 1000 };

char *cache_file_in_user_folder(uint64_t key, const char *suffix)
{
    const char *cache_home = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!(cache_home && *cache_home == '/') && !(home && *home == '/'))
        return NULL;
    char *root =
        cache_home && *cache_home == '/' ? memory_string(cache_home) : memory_format("%s/.cache", home);
    char *folder = memory_format("%s/gpuan", root);
    mkdir(root, 0700);
    mkdir(folder, 0700);
    char *path = memory_format("%s/%016llx%s", folder, (unsigned long long)key, suffix);
    free(root);
    free(folder);
    return path;
}

char *cache_file_path(const char *input_path, enum cache_place place)
{
    if (place == CACHE_BESIDE_INPUT) /* "./" keeps SQLite from reading a name as a URI */
        return memory_format("%s%s" CACHE_SUFFIX, *input_path == '/' ? "" : "./", input_path);
    if (place == CACHE_IN_MEMORY)
        return memory_string(":memory:");
    char resolved[PATH_MAX];
    const char *identity = realpath(input_path, resolved) ? resolved : input_path;
    return cache_file_in_user_folder(XXH3_64bits(identity, strlen(identity)), CACHE_SUFFIX);
}

/* What a cache holds as its user version. No copy or archive can carry a file's inode and time of birth. */
static int32_t identity_hash(int fd)
{
    struct stat plain = {0};
    struct statx status = {0};
    fstat(fd, &plain);
    statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status); /* Linux has it from 4.11 */
    bool has_birth = status.stx_mask & STATX_BTIME;
    const int64_t facts[] = {(int64_t)plain.st_ino, has_birth ? status.stx_btime.tv_sec : 0,
                             has_birth ? status.stx_btime.tv_nsec : 0};
    return (int32_t)(XXH3_64bits(facts, sizeof facts) >> 33);
}

enum origin { ORIGIN_NEW, ORIGIN_HERE, ORIGIN_ELSEWHERE, ORIGIN_NOT_A_CACHE, ORIGIN_NO_LOCKS };

/* An empty file is one that this command or another has just made. */
static enum origin origin_of(int fd)
{
    struct stat status;
    char header[APPLICATION_ID_OFFSET + 4];
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return ORIGIN_NOT_A_CACHE;
    if (!status.st_size)
        return ORIGIN_NEW;
    if (pread(fd, header, sizeof header, 0) != sizeof header ||
        memcmp(header + APPLICATION_ID_OFFSET, "gpnc", 4) != 0)
        return ORIGIN_NOT_A_CACHE;
    uint32_t mark = htobe32((uint32_t)identity_hash(fd));
    return memcmp(header + USER_VERSION_OFFSET, &mark, sizeof mark) == 0 ? ORIGIN_HERE : ORIGIN_ELSEWHERE;
}

/* SQLite would wait for ever on a journal that is a pipe, and would delete the "super-journal" that one names
 * at its end. Ours are neither, and we keep no log. */
static bool has_safe_companions(const char *path)
{
    static const char names_a_file[8] = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";
    char *journal = memory_format("%s-journal", path), *log = memory_format("%s-wal", path),
         end[sizeof names_a_file];
    struct stat status;
    bool is_safe = lstat(log, &status) != 0;
    int fd = open(journal, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0) {
        is_safe &= errno == ENOENT;
    } else {
        is_safe &= fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                   (pread(fd, end, sizeof end, status.st_size - (off_t)sizeof end) != sizeof end ||
                    memcmp(end, names_a_file, sizeof end) != 0);
        close(fd);
    }
    free(journal);
    free(log);
    return is_safe;
}

/* The lock keeps a second command from removing what the first has put in the file's place. */
static void remove_copied(int fd, const char *path)
{
    struct stat opened, named;
    flock(fd, LOCK_EX);
    if (fstat(fd, &opened) == 0 && lstat(path, &named) == 0 && opened.st_ino == named.st_ino)
        unlink(path);
}

/* A cache can arrive with a capture from elsewhere. Its key could not match, so SQLite never sees it. */
static enum origin claim(const char *path, const char *input_path, int32_t *mark)
{
    struct stat status;
    mode_t mode = stat(input_path, &status) == 0 ? (status.st_mode & 0666) | 0600 : 0600;
    int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, fd = open(path, flags);
    if (fd < 0)
        fd = open(path, flags | O_CREAT, mode);
    if (fd < 0)
        return ORIGIN_NOT_A_CACHE;
    enum origin origin = origin_of(fd);
    if (!locks_work(fd)) { /* two commands would write it at once */
        if (origin == ORIGIN_NEW)
            unlink(path);
        origin = ORIGIN_NO_LOCKS;
    }
    if (origin == ORIGIN_ELSEWHERE)
        remove_copied(fd, path);
    *mark = identity_hash(fd);
    close(fd);
    return origin;
}

static sqlite3 *connect_to(const char *path)
{
    sqlite3 *db = NULL;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db, WAIT_FOR_WRITER_MS);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    /* The journal alone survives a kill. What a power cut damages, the checksums catch. */
    sqlite3_exec(db, "PRAGMA page_size = 16384; PRAGMA synchronous = OFF; PRAGMA secure_delete = OFF", NULL,
                 NULL, NULL);
    /* A page is read once, so more room for them would only cost page faults. */
    sqlite3_exec(db, "PRAGMA cache_size = 12", NULL, NULL, NULL);
    return db;
}

static bool write_marks(sqlite3 *db, int32_t mark)
{
    char *sql =
        memory_format("BEGIN IMMEDIATE;" CACHE_FILE_MARK_SQL "; PRAGMA user_version = %d; COMMIT", mark);
    bool ok = sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
    free(sql);
    return ok;
}

sqlite3 *cache_file_open(const char *path, const char *input_path)
{
    if (strcmp(path, ":memory:") == 0)
        return connect_to(path);
    if (!has_safe_companions(path))
        return NULL;
    int32_t mark = 0;
    enum origin origin = claim(path, input_path, &mark);
    if (origin == ORIGIN_ELSEWHERE)
        origin = claim(path, input_path, &mark);
    sqlite3 *db = origin == ORIGIN_NEW || origin == ORIGIN_HERE ? connect_to(path) : NULL;
    if (!db || origin == ORIGIN_HERE || write_marks(db, mark))
        return db;
    sqlite3_close(db);
    return NULL;
}
