/* yajl, set up as every importer uses it. */
#ifndef GPUAN_IMPORTERS_JSON_PARSER_H
#define GPUAN_IMPORTERS_JSON_PARSER_H

#include <yajl/yajl_parse.h>

/* Never NULL, since it takes the engine's memory. Strings may hold any bytes. Release it with yajl_free. */
yajl_handle json_parser_new(const yajl_callbacks *callbacks, void *context);

#endif
