#include "importers/json_parser.h"

#include "engine/base/memory.h"

#include <stdlib.h>

static void *allocate(void *context, size_t size)
{
    (void)context;
    return memory_resize(NULL, size, 1);
}

static void *reallocate(void *context, void *block, size_t size)
{
    (void)context;
    return memory_resize(block, size, 1);
}

static void release(void *context, void *block)
{
    (void)context;
    free(block);
}

yajl_handle json_parser_new(const yajl_callbacks *callbacks, void *context)
{
    yajl_handle parser =
        yajl_alloc(callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, NULL}, context);
    yajl_config(parser, yajl_dont_validate_strings, 1);
    return parser;
}
