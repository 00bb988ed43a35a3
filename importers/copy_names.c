#include "importers/copy_names.h"

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "schema/labels.h"

#include <string.h>

const char *copy_names_direction(const char *name)
{
    /* By CUPTI's number; the second spelling is that of early ROCm traces, and the rest are XPU's. */
    static const char *const spellings[][4] = {{NULL},
                                               {"HtoD", "HostToDevice", "H2D", "M2D"},
                                               {"DtoH", "DeviceToHost", "D2H", "D2M"},
                                               {"HtoA"},
                                               {"AtoH"},
                                               {"AtoA"},
                                               {"AtoD"},
                                               {"DtoA"},
                                               {"DtoD", "DeviceToDevice", "D2D"},
                                               {"HtoH", "HostToHost", "H2H", "M2M"},
                                               {"PtoP", "P2P"}};
    for (size_t number = 0; number < COUNT_OF(spellings); number++)
        for (size_t i = 0; i < COUNT_OF(*spellings); i++)
            if (spellings[number][i] && strstr(name, spellings[number][i]))
                return label_copy_direction((int64_t)number);
    return label_copy_direction(0);
}

const char *copy_names_kind_after(const char *name, const char *marker)
{
    const char *at = strstr(name, marker);
    if (!at)
        return NULL;
    at += strlen(marker);
    /* From the last, so that "Device Static" is tried before "Device". */
    for (int number = MEMORY_KIND_COUNT - 1; number >= 0; number--) {
        const char *kind = label_memory_kind(number);
        if (starts_with_any_case(at, kind))
            return kind;
    }
    return NULL;
}
