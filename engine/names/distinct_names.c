/* Names with the same gist are sorted by their words, which makes them the leaves of a tree. Each gets the
 * word that it has at every fork on its path. */
#include "engine/names/distinct_names.h"

#include "engine/base/dictionary.h"
#include "engine/names/name_gist.h"
#include "schema/events.h"

#include <stdlib.h>

enum { MAX_FORKS = 6, MAX_WORDS = 512, MAX_WORD_BYTES = 32 };

struct entry {
    const char *name, *shown;
    size_t position;
    struct name_parts parts;
    struct word *words; /* the most telling first */
    size_t word_count;
};

struct word_list {
    struct word words[MAX_WORDS];
    size_t count;
};

static void list_word(struct word_list *list, struct word word)
{
    if (word.size && list->count < MAX_WORDS)
        list->words[list->count++] = word;
}

/* An empty word keeps what follows from being compared with the rest of a longer list. */
static void end_section(struct word_list *list)
{
    if (list->count < MAX_WORDS)
        list->words[list->count++] = word_of("");
}

static void list_pieces(struct word_list *list, struct word name)
{
    while (name.size)
        list_word(list, word_take_piece(&name));
}

/* A stem stands for its name, unless the affix is the point: CUDAFunctorOnSelf_add adds a scalar. */
static void list_name(struct word_list *list, struct word name)
{
    if (name.size > MAX_WORD_BYTES || WORD_MATCHES(name, "gpu_kernel_impl*")) {
        list_pieces(list, name);
        end_section(list);
    } else if (WORD_MATCHES(name, "CUDAFunctorOn*")) {
        size_t affix = strlen("CUDAFunctor");
        list_pieces(list, (struct word){name.text + affix, name.size - affix});
    } else {
        list_word(list, word_stem(name));
    }
}

/* `kinds` has a bit for each kind to take. */
static void list_words(struct word_list *list, struct word text, unsigned kinds, bool takes_boilerplate)
{
    struct word_reader reader = {.at = text.text, .end = text.text + text.size};
    for (struct signature_word next; word_read(&reader, &next);) {
        bool is_boilerplate = next.is_in_boilerplate || WORD_MATCHES(next.word, "gpu_kernel_impl*");
        if (!(kinds & 1U << next.kind) || (is_boilerplate && !takes_boilerplate))
            continue;
        if (next.kind == WORD_NAME)
            list_name(list, next.word);
        else
            list_word(list, next.word);
    }
    end_section(list);
}

static void find_words(struct entry *entry, struct pool *pool)
{
    const struct name_parts *parts = &entry->parts;
    struct word_list list;
    list.count = 0;
    if (!name_is_launcher(parts->function))
        list_pieces(&list, parts->function.size ? parts->function : parts->prefix);
    end_section(&list);
    list_words(&list, parts->arguments, 1U << WORD_NAME | 1U << WORD_TYPE, false);
    list_words(&list, parts->arguments, 1U << WORD_VALUE, false);
    list_words(&list, parts->scope, 1U << WORD_SCOPE, false);
    if (name_is_launcher(parts->function))
        list_word(&list, parts->function);
    list_words(&list, parts->arguments, ~0U, true);
    list_words(&list, parts->parameters, ~0U, true);
    entry->words = memcpy(pool_zeroed(pool, list.count + 1, sizeof *list.words), list.words,
                          list.count * sizeof *list.words);
    entry->word_count = list.count;
}

static struct word word_at(const struct entry *entry, size_t index)
{
    return index < entry->word_count ? entry->words[index] : word_of("");
}

static size_t shared_words(const struct entry *a, const struct entry *b)
{
    size_t count = 0;
    while (count < a->word_count && count < b->word_count && word_equals(a->words[count], b->words[count]))
        count++;
    return count;
}

static int by_words(const void *left, const void *right)
{
    size_t shared = shared_words(left, right);
    struct word a = word_at(left, shared), b = word_at(right, shared);
    return a.size != b.size ? (a.size < b.size ? -1 : 1) : memcmp(a.text, b.text, a.size);
}

/* Among equals, a text that is shown as it is comes first, and so keeps its name. */
static int by_shown(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = strcmp(a->shown, b->shown);
    order = order ? order : (strcmp(a->name, a->shown) != 0) - (strcmp(b->name, b->shown) != 0);
    return order ? order : strcmp(a->name, b->name);
}

static bool gist_has_word(const char *gist, struct word word)
{
    for (const char *at = gist; *at; at++)
        if (strncmp(at, word.text, word.size) == 0 && (at == gist || strchr("_< /", at[-1])) &&
            strchr("_<>,", at[word.size]))
            return true;
    return false;
}

static void add_difference(struct buffer *added, struct word word)
{
    enum { HASH_BYTES = 8 };
    if (WORD_MATCHES(word, "vectorized"))
        word = word_of("vec");
    if (word.size > HASH_BYTES && WORD_MATCHES(word, "0x*"))
        word.size = HASH_BYTES;
    buffer_text(added, added->size ? ", " : "");
    buffer_add(added, word.text, word.size);
}

/* `entries` are sorted by their words, and `added` holds those of the forks above. At each fork, one branch
 * whose word would say nothing new goes without. */
static void tell_apart(struct entry *entries, size_t count, struct buffer *added, int forks,
                       struct pool *pool)
{
    if (forks == MAX_FORKS || by_words(entries, entries + count - 1) == 0) {
        for (size_t i = 0; i < count && added->size; i++)
            if (strcmp(entries[i].name, entries[i].shown) != 0)
                entries[i].shown = pool_format(pool, "%s [%s]", entries[i].shown, buffer_string(added));
        return;
    }
    size_t fork = shared_words(entries, entries + count - 1), size = added->size;
    bool has_silent_branch = false;
    for (size_t first = 0, last = 0; first < count; first = last) {
        struct word word = word_at(entries + first, fork);
        while (last < count && word_equals(word_at(entries + last, fork), word))
            last++;
        if (!has_silent_branch && (!word.size || gist_has_word(entries[first].shown, word)))
            has_silent_branch = true;
        else
            add_difference(added, word);
        tell_apart(entries + first, last - first, added, forks + 1, pool);
        added->size = size;
    }
}

static size_t count_alike(const struct entry *entries, size_t count)
{
    size_t alike = 1;
    while (alike < count && strcmp(entries[alike].shown, entries->shown) == 0)
        alike++;
    return alike;
}

/* Moves the entries that are shown as another is to the front, sorted, and counts them. Most are not, and
 * sorting them all would take most of the time. `taken` gets all that are shown. */
static size_t sort_alike_first(struct entry *entries, size_t count, struct dictionary *taken)
{
    uint32_t *ids = memory_zeroed(count + 1, sizeof *ids), *uses = memory_zeroed(count + 1, sizeof *uses);
    for (size_t i = 0; i < count; i++) {
        ids[i] = (uint32_t)dictionary_add_string(taken, entries[i].shown);
        uses[ids[i]]++;
    }
    size_t moved = 0;
    for (size_t i = 0; i < count; i++) {
        if (uses[ids[i]] > 1) {
            struct entry entry = entries[i];
            entries[i] = entries[moved];
            entries[moved++] = entry;
        }
    }
    free(ids);
    free(uses);
    qsort(entries, moved, sizeof *entries, by_shown);
    return moved;
}

/* Returns whether any entries were alike. */
static bool add_differences(struct entry *entries, size_t count, struct pool *pool)
{
    struct buffer added = {0};
    struct dictionary taken = {0};
    count = sort_alike_first(entries, count, &taken);
    dictionary_free(&taken);
    for (size_t first = 0, alike = 0; first < count; first += alike) {
        alike = count_alike(entries + first, count - first);
        struct pool words = {0};
        for (size_t i = first; i < first + alike; i++)
            find_words(entries + i, &words);
        qsort(entries + first, alike, sizeof *entries, by_words);
        tell_apart(entries + first, alike, &added, 0, pool);
        pool_clear(&words);
    }
    buffer_free(&added);
    return count > 0;
}

static void add_numbers(struct entry *entries, size_t count, struct pool *pool)
{
    struct dictionary taken = {0};
    count = sort_alike_first(entries, count, &taken);
    for (size_t first = 0, alike = 0; first < count; first += alike) {
        alike = count_alike(entries + first, count - first);
        for (size_t i = first + 1, number = 2; i < first + alike; i++) {
            if (strcmp(entries[i].name, entries[i - 1].name) == 0) {
                entries[i].shown = entries[i - 1].shown;
                continue;
            }
            do
                entries[i].shown = pool_format(pool, "%s #%zu", entries[first].shown, number++);
            while (dictionary_find(&taken, entries[i].shown) != VALUE_NULL);
        }
    }
    dictionary_free(&taken);
}

const char **distinct_names(const char *const *names, size_t count, struct pool *pool)
{
    struct entry *entries = memory_zeroed(count + 1, sizeof *entries);
    struct buffer gist = {0};
    for (size_t i = 0; i < count; i++) {
        entries[i] = (struct entry){.name = names[i], .position = i, .parts = name_split(names[i], pool)};
        gist.size = 0;
        name_add_gist(&gist, &entries[i].parts);
        entries[i].shown = pool_format(pool, "%s", buffer_string(&gist));
    }
    if (add_differences(entries, count, pool))
        add_numbers(entries, count, pool);
    const char **shown = pool_zeroed(pool, count + 1, sizeof *shown);
    for (size_t i = 0; i < count; i++)
        shown[entries[i].position] = entries[i].shown;
    buffer_free(&gist);
    free(entries);
    return shown;
}
