#include "engine/base/dictionary.h"

#include "schema/events.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { TEXT_BLOCK_BYTES = 64 * 1024 };

static struct dictionary_entry entry_for(const char *text, size_t size)
{
    return (struct dictionary_entry){text, (uint32_t)size, (uint32_t)XXH3_64bits(text, size)};
}

static uint32_t *slot_of(const struct dictionary *dictionary, struct dictionary_entry wanted)
{
    size_t mask = dictionary->slot_count - 1;
    for (size_t at = wanted.hash & mask;; at = (at + 1) & mask) {
        uint32_t *slot = &dictionary->slots[at];
        if (!*slot)
            return slot;
        const struct dictionary_entry *entry = &dictionary->entries[*slot - 1];
        if (entry->hash == wanted.hash && entry->size == wanted.size &&
            memcmp(entry->text, wanted.text, wanted.size) == 0)
            return slot;
    }
}

static void grow_slots(struct dictionary *dictionary)
{
    free(dictionary->slots);
    dictionary->slot_count = dictionary->slot_count ? dictionary->slot_count * 2 : 256;
    dictionary->slots = memory_zeroed(dictionary->slot_count, sizeof *dictionary->slots);
    for (size_t i = 0, mask = dictionary->slot_count - 1; i < dictionary->count; i++) {
        size_t at = dictionary->entries[i].hash & mask; /* entries all differ, so none need comparing */
        while (dictionary->slots[at])
            at = (at + 1) & mask;
        dictionary->slots[at] = (uint32_t)i + 1;
    }
}

static const char *keep_copy(struct dictionary *dictionary, const char *text, size_t size)
{
    if (size >= dictionary->free_size) {
        dictionary->free_size = size + TEXT_BLOCK_BYTES;
        dictionary->free_space = pool_zeroed(&dictionary->pool, dictionary->free_size, 1);
    }
    char *copy = memcpy(dictionary->free_space, text, size);
    dictionary->free_space += size + 1;
    dictionary->free_size -= size + 1;
    return copy;
}

static int64_t add_clean(struct dictionary *dictionary, const char *text, size_t size)
{
    if (dictionary->count * 2 >= dictionary->slot_count)
        grow_slots(dictionary);
    struct dictionary_entry entry = entry_for(text, size);
    uint32_t *slot = slot_of(dictionary, entry);
    if (!*slot) {
        entry.text = keep_copy(dictionary, text, size);
        dictionary->entries =
            memory_reserve(dictionary->entries, &dictionary->capacity, dictionary->count + 1, sizeof entry);
        dictionary->entries[dictionary->count] = entry;
        *slot = (uint32_t)++dictionary->count;
    }
    return *slot - 1;
}

int64_t dictionary_add(struct dictionary *dictionary, const char *text, size_t size)
{
    if (!size || !memchr(text, '\0', size))
        return add_clean(dictionary, size ? text : "", size);
    char *clean = memory_zeroed(size, 1);
    for (size_t i = 0; i < size; i++)
        clean[i] = (char)(text[i] ? text[i] : ' ');
    int64_t id = add_clean(dictionary, clean, size);
    free(clean);
    return id;
}

int64_t dictionary_add_string(struct dictionary *dictionary, const char *text)
{
    return text ? add_clean(dictionary, text, strlen(text)) : VALUE_NULL;
}

int64_t dictionary_find(const struct dictionary *dictionary, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    uint32_t slot = text && dictionary->count ? *slot_of(dictionary, entry_for(text, size)) : 0;
    return slot ? slot - 1 : VALUE_NULL;
}

const char *dictionary_text(const struct dictionary *dictionary, int64_t id)
{
    return (uint64_t)id < dictionary->count ? dictionary->entries[id].text : NULL;
}

void dictionary_free(struct dictionary *dictionary)
{
    free(dictionary->entries);
    free(dictionary->slots);
    pool_clear(&dictionary->pool);
    *dictionary = (struct dictionary){0};
}
