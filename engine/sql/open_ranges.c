/* SQLite shows a virtual table nothing of `k.end <= coalesce(n.end, X)`, so a join on it would read every
 * earlier range. This adds `AND (k.end <= n.end OR n.end IS NULL)`, which an index serves. The two together
 * are true, false or NULL just where the first is. */
#include "engine/base/buffer.h"
#include "engine/base/text.h"
#include "engine/sql/frame_table.h"

/* A piece of SQL. An empty token marks the end. */
struct piece {
    const char *start, *end;
};

static struct piece token_at(const char *sql)
{
    const char *start = sql + sql_statement_start(sql), *end = start;
    if (*start && strchr("'\"`[", *start)) {
        end = strchrnul(start + 1, *start == '[' ? ']' : *start);
        return (struct piece){start, end + (*end != '\0')};
    }
    while (is_word_byte(*end) || *end == '$')
        end++;
    if (end == start)
        end += strspn(start, "<>=!");
    return (struct piece){start, end + (end == start && *start)};
}

static bool is_among(struct piece token, const char *const *words)
{
    size_t size = (size_t)(token.end - token.start);
    while (*words && (strlen(*words) != size || sqlite3_strnicmp(token.start, *words, (int)size) != 0))
        words++;
    return *words != NULL;
}

/* These move `at` past what they find. Where they find nothing, it may be anywhere. */

static bool take(const char **at, const char *const *words)
{
    struct piece token = token_at(*at);
    *at = token.end;
    return is_among(token, words);
}

/* A start or an end, perhaps after its table. */
static bool take_time(const char **at, struct piece *time)
{
    struct piece name = *time = token_at(*at), dot = token_at(name.end);
    if (is_among(dot, NAMES(".")))
        name = token_at(dot.end);
    *at = time->end = name.end;
    if (name.end - name.start > 2 && strchr("\"`[", *name.start))
        name = (struct piece){name.start + 1, name.end - 1};
    return is_among(name, NAMES("start", "end", "start_ns", "end_ns"));
}

static bool take_end_with_fallback(const char **at, struct piece *end)
{
    if (!take(at, NAMES("coalesce", "ifnull")) || !take(at, NAMES("(")) || !take_time(at, end) ||
        !take(at, NAMES(",")))
        return false;
    for (int depth = 1; depth && **at;) {
        struct piece token = token_at(*at);
        depth += (*token.start == '(') - (*token.start == ')');
        *at = token.end;
    }
    return true;
}

static bool take_comparison(const char **at, struct piece *time, struct piece *end)
{
    const char *start = *at;
    if (take_end_with_fallback(at, end))
        return take(at, NAMES(">", ">=")) && take_time(at, time);
    *at = start;
    if (!take_time(at, time))
        return false;
    struct piece operation = token_at(*at), least;
    if (!take(at, NAMES("<", "<=", "BETWEEN")))
        return false;
    if (is_among(operation, NAMES("BETWEEN")) && !(take_time(at, &least) && take(at, NAMES("AND"))))
        return false;
    return take_end_with_fallback(at, end);
}

/* Only a comparison that stands whole between these is changed. */
#define BEFORE_A_TERM NAMES("ON", "WHERE", "AND", "(")
#define AFTER_A_TERM                                                                                       \
    NAMES("", ")", ",", "AND", "OR", "JOIN", "LEFT", "INNER", "CROSS", "WHERE", "GROUP", "ORDER", "LIMIT", \
          "UNION")

char *sql_spell_out_open_ranges(const char *sql)
{
    if (!strcasestr(sql, "coalesce") && !strcasestr(sql, "ifnull"))
        return NULL;
    struct buffer changed = {0};
    const char *copied = sql;
    int depth = 0;
    bool is_order_fixed = false; /* otherwise SQLite does better, by looking up the events of each range */
    for (struct piece last = {sql, sql}, token; *(token = token_at(last.end)).start; last = token) {
        depth += (*token.start == '(') - (*token.start == ')');
        if (is_among(token, NAMES("FROM")))
            is_order_fixed = depth > 0;
        if (is_among(token, NAMES("JOIN")))
            is_order_fixed = is_among(last, NAMES("LEFT", "OUTER", "CROSS"));
        const char *after = token.start;
        struct piece time, end;
        if (!is_order_fixed || !is_among(last, BEFORE_A_TERM) || !take_comparison(&after, &time, &end) ||
            !is_among(token_at(after), AFTER_A_TERM))
            continue;
        int end_size = (int)(end.end - end.start);
        buffer_format(&changed, "%.*s(%.*s AND (%.*s <= %.*s OR %.*s IS NULL))", (int)(token.start - copied),
                      copied, (int)(after - token.start), token.start, (int)(time.end - time.start),
                      time.start, end_size, end.start, end_size, end.start);
        copied = token.end = after;
    }
    char *result = copied == sql ? NULL : memory_format("%s%s", buffer_string(&changed), copied);
    buffer_free(&changed);
    return result;
}
