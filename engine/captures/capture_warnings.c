/* Passes on the warnings of a capture and its members. */
#include "engine/captures/capture.h"

#include <stdlib.h>

/* Ranks tend to have the same warnings, so each message is given once, with a count. */
struct warnings {
    struct capture *capture;
    const char *source;
    struct dictionary messages;
    struct warning {
        const char *first_source;
        size_t source_count;
    } * list;
    size_t capacity;
};

static void collect_warning(void *context, const char *message, bool lost)
{
    struct warnings *warnings = context;
    size_t known = warnings->messages.count,
           number = (size_t)dictionary_add_string(&warnings->messages, message);
    warnings->capture->lost_data |= lost;
    warnings->list = memory_reserve(warnings->list, &warnings->capacity, number + 1, sizeof *warnings->list);
    if (number == known)
        warnings->list[number] = (struct warning){warnings->source, 1};
    else if (warnings->list[number].first_source != warnings->source)
        warnings->list[number].source_count++;
}

bool capture_warn(struct capture *capture, struct error *err)
{
    struct warnings warnings = {.capture = capture, .source = capture->name};
    bool ok = store_warn(capture->store, collect_warning, &warnings, err);
    for (size_t i = 0; ok && capture->member_count > 1 && i < capture->member_count; i++) {
        warnings.source = capture->members[i].input.path;
        ok = store_warn(capture->members[i].store, collect_warning, &warnings, err);
        store_release_cache(capture->members[i].store);
    }
    for (size_t i = 0; i < warnings.messages.count; i++) {
        const struct warning *warning = &warnings.list[i];
        const char *others = warning->source_count > 1
                                 ? pool_format(&capture->pool, " and %zu more", warning->source_count - 1)
                                 : "";
        listener_warning(capture->listener, "%s%s: %s", warning->first_source, others,
                         warnings.messages.entries[i].text);
    }
    dictionary_free(&warnings.messages);
    free(warnings.list);
    if (!ok || !capture->counters)
        return ok;
    ok = capture_warn(capture->counters, err);
    capture->lost_data |= capture->counters->lost_data;
    return ok;
}
