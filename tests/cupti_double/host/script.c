/* usage: cupti_host SCRIPT. docs/development/recorder-testing.md lists the commands. */
#include "host.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_WORDS = 64, SCRIPT_FAILED = 98 };

void script_fail(const char *problem, const char *word)
{
    fprintf(stderr, "cupti_host: %s: %s\n", problem, word ? word : "(nothing)");
    _exit(SCRIPT_FAILED);
}

uint64_t script_number(const char *word)
{
    char *end = NULL;
    uint64_t number = word ? strtoull(word, &end, 0) : 0;
    if (end == word || *end)
        script_fail("not a number", word);
    return number;
}

uint64_t script_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

const struct driver *script_driver(void)
{
    static const struct driver *_Atomic driver;
    for (const struct link_map *object = _r_debug.r_map; object && !driver; object = object->l_next) {
        void *library = dlopen(object->l_name, RTLD_NOW | RTLD_NOLOAD);
        driver = library ? dlsym(library, DRIVER_SYMBOL) : NULL;
    }
    if (!driver)
        script_fail("the double is not loaded", "run init first, and set GPUAN_CUPTI");
    return driver;
}

/* Replaces each %XX by its byte. */
static char *decode(char *word)
{
    char *to = word;
    for (const char *from = word; *from; from++) {
        if (from[0] == '%' && from[1] && from[2]) {
            *to++ = (char)strtol((char[]){from[1], from[2], 0}, NULL, 16);
            from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = '\0';
    return word;
}

static void run_line(char *line)
{
    char *words[MAX_WORDS + 1] = {0}, *rest = NULL;
    int count = 0;
    for (char *word = strtok_r(line, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        if (count == MAX_WORDS)
            script_fail("too many words", word);
        words[count++] = decode(word);
    }
    if (count == 0 || commands_run(words))
        return;
    union record record;
    bool pending = records_parse(words, &record);
    script_driver()->emit(&record, pending);
}

void script_run(const char *path)
{
    /* Read whole, since a forked child's exit would move the position in an open file. */
    FILE *file = path ? fopen(path, "re") : NULL;
    char *text = NULL, *rest = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0)
        script_fail("cannot read the script", path);
    fclose(file);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        run_line(line);
    free(text);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    script_run(argc == 2 ? argv[1] : NULL);
    return 0;
}
