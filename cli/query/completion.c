#include "cli/query/completion.h"

#include "cli/query/dot_commands.h"
#include "engine/base/text.h"

#include <ctype.h>
#include <stdlib.h>

struct search {
    struct completion found;
    const struct sql_name *names;
    struct pool *pool;
};

static void offer(struct search *search, const char *choice)
{
    struct completion *found = &search->found;
    if (!starts_with_any_case(choice, found->word))
        return;
    for (size_t i = 0; i < found->choices.count; i++)
        if (strcmp(found->choices.items[i], choice) == 0)
            return;
    string_list_add(&found->choices, choice, search->pool);
}

static void offer_views(struct search *search)
{
    for (const struct sql_name *name = search->names; name; name = name->next)
        if (name->kind == NAME_VIEW)
            offer(search, name->text);
}

static bool mentions(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
            return true;
    return false;
}

/* Those of the views that the statement mentions; of all, until it mentions one. */
static void offer_columns(struct search *search, const char *text)
{
    bool mentions_a_view = false;
    for (const struct sql_name *name = search->names; name; name = name->next)
        mentions_a_view |= name->kind == NAME_VIEW && mentions(text, name->text);
    for (const struct sql_name *name = search->names; name; name = name->next)
        if (name->kind == NAME_COLUMN &&
            (mentions_a_view ? mentions(text, name->view) : view_by_name(name->view) >= 0))
            offer(search, name->text);
}

static void offer_functions(struct search *search)
{
    for (const struct sql_name *name = search->names; name; name = name->next)
        if (name->kind == NAME_FUNCTION)
            offer(search, pool_format(search->pool, "%s(", name->text));
}

static void offer_keywords(struct search *search)
{
    static const char *const keywords[] = {"SELECT",  "DISTINCT",  "FROM",   "JOIN",  "WHERE",
                                           "BETWEEN", "GROUP",     "HAVING", "ORDER", "DESC",
                                           "LIMIT",   "PARTITION", "UNION",  "WITH",  "EXPLAIN"};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        offer(search, keywords[i]);
}

/* Whether `word` is the last one before `end`. */
static bool follows(const char *text, size_t end, const char *word)
{
    while (end && isspace((unsigned char)text[end - 1]))
        end--;
    size_t size = strlen(word);
    return end >= size && strncasecmp(text + end - size, word, size) == 0 &&
           (end == size || !is_word_byte(text[end - size - 1]));
}

static void offer_for_command(struct search *search, const char *text, size_t start)
{
    if (*search->found.word == '.')
        for (const struct dot_command *command = dot_commands; command->name; command++)
            offer(search, command->name);
    else if (follows(text, start, ".schema"))
        offer_views(search);
    else if (follows(text, start, ".format"))
        for (const struct format *const *format = formats; *format; format++)
            offer(search, (*format)->name);
}

static void offer_for_sql(struct search *search, const char *text, size_t start)
{
    if (follows(text, start, "FROM") || follows(text, start, "JOIN")) {
        offer_views(search);
    } else if (start && text[start - 1] == '.') {
        offer_columns(search, text);
    } else if (start <= sql_statement_start(text)) {
        offer_keywords(search);
    } else {
        offer_columns(search, text);
        offer_functions(search);
        if (!search->found.choices.count) { /* these would mostly be in the way */
            offer_views(search);
            offer_keywords(search);
        }
    }
}

static int compare_choices(const void *left, const void *right)
{
    return strcasecmp(*(const char *const *)left, *(const char *const *)right);
}

struct completion completion_find(const struct sql_name *names, const char *text, size_t cursor,
                                  struct pool *pool)
{
    size_t start = cursor, first = strspn(text, " \t");
    bool is_command = text[first] == '.';
    while (start && (is_word_byte(text[start - 1]) || (is_command && start - 1 == first)))
        start--;
    struct search search = {
        {.word = pool_format(pool, "%.*s", (int)(cursor - start), text + start)}, names, pool};
    (is_command ? offer_for_command : offer_for_sql)(&search, text, start);
    struct string_list *choices = &search.found.choices;
    if (!choices->count)
        return search.found;
    qsort(choices->items, choices->count, sizeof *choices->items, compare_choices);
    const char *lowest = choices->items[0], *highest = choices->items[choices->count - 1];
    size_t shared = 0;
    while (lowest[shared] && strncasecmp(lowest + shared, highest + shared, 1) == 0)
        shared++;
    search.found.replacement = pool_format(pool, "%.*s", (int)shared, lowest);
    return search.found;
}
