#include "importers/csv/operation.h"

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "schema/labels.h"

#include <string.h>
#include <strings.h>

enum { FIRST_MIGRATION = 11 };

enum event_kind operation_kind(const char *name)
{
    static const struct {
        const char *prefix;
        enum event_kind kind;
    } labels[] = {{"[CUDA memcpy", EVENT_MEMCPY},
                  {"[CUDA Unified Memory memcpy", EVENT_MEMCPY},
                  {"[Unified Memory Memcpy", EVENT_MEMCPY},
                  {"[CUDA memset", EVENT_MEMSET},
                  {"Memcpy ", EVENT_MEMCPY}, /* as PyTorch names them */
                  {"Memset (", EVENT_MEMSET},
                  {"[Unified Memory CPU page fault", EVENT_PAGE_FAULT},
                  {"[Unified Memory GPU page fault", EVENT_PAGE_FAULT},
                  {"[Unified Memory ", OPERATION_IGNORED},
                  {"[Range start]", OPERATION_IGNORED},
                  {"[Range end]", OPERATION_IGNORED},
                  {"[Marker]", OPERATION_IGNORED}};
    for (size_t i = 0; (*name == '[' || *name == 'M') && i < COUNT_OF(labels); i++)
        if (starts_with_any_case(name, labels[i].prefix))
            return labels[i].kind;
    return EVENT_KERNEL;
}

int operation_kind_of_word(const char *word)
{
    if (strcasecmp(word, "kernel") == 0 || strcasecmp(word, "kernel_dispatch") == 0)
        return EVENT_KERNEL;
    if (strcasecmp(word, "memcpy") == 0 || strcasecmp(word, "copy") == 0)
        return EVENT_MEMCPY;
    return strcasecmp(word, "memset") == 0 ? EVENT_MEMSET : -1;
}

const char *operation_direction(const char *name)
{
    /* By CUPTI's number. Migrations repeat three of the directions, and follow the others. */
    static const char *const brief[] = {NULL,   "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                        "DtoA", "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    for (size_t i = strcasestr(name, "Unified") ? FIRST_MIGRATION : 1; i < COUNT_OF(brief); i++)
        if (strcasestr(name, brief[i]) || strcasestr(name, label_copy_direction((int64_t)i)))
            return label_copy_direction((int64_t)i);
    return label_copy_direction(0);
}

const char *operation_memory_kind(const char *text)
{
    int number = 0;
    while (number < MEMORY_KIND_COUNT && strcasecmp(text, label_memory_kind(number)) != 0)
        number++;
    return label_memory_kind(number);
}
