/* A job: several stores, read as one. Each column is its members' end to end, with times moved to one
 * clock, and processes and ids renumbered so that none collide. */
#include "engine/base/tuple_set.h"
#include "engine/store/store_parts.h"
#include "schema/labels.h"

#include <stdlib.h>

struct member {
    struct store *store;
    int64_t origin_ns, length_ns; /* or VALUE_NULL */
    int64_t shift_ns;
    const char *no_timeline; /* that setting */
};

enum pooling_warning { WARNING_NO_OVERLAP, WARNING_NO_ORIGIN, WARNING_COPIES, POOLING_WARNING_COUNT };

struct job {
    struct member *members;
    size_t count;
    kind_set imported;
    void (*prefetch)(void *context, kind_set kinds);
    void *context;
    const char *pending_warnings[POOLING_WARNING_COUNT]; /* each NULL, or yet to be given */
    bool warned_of_kernels;
};

struct job_column {
    struct store *store;
    enum event_kind kind;
    struct view_column description;
};

bool job_import(struct job *job, kind_set kinds, struct error *err)
{
    if (!(kinds &= ~job->imported))
        return true;
    bool are_cached = true, ok = true;
    for (size_t i = 0; are_cached && job->prefetch && i < job->count;
         store_release_cache(job->members[i++].store))
        are_cached = store_has(job->members[i].store, kinds);
    if (!are_cached)
        job->prefetch(job->context, kinds);
    for (size_t i = 0; ok && i < job->count; store_release_cache(job->members[i++].store))
        ok = store_import(job->members[i].store, kinds, err);
    job->imported |= ok ? kinds : 0;
    return ok;
}

static struct column *add_constant(struct workspace *space, struct column *column, int64_t amount)
{
    return amount
               ? column_formula(space, column, OP_ADD, column_constant(space, TYPE_INT, column->rows, amount))
               : column;
}

/* Each input has an equal share of the scopes. */
static uint32_t scope_share(size_t count)
{
    return INT32_MAX / (uint32_t)count;
}

const struct store *job_member(const struct job *job, size_t index, uint32_t *first_scope)
{
    *first_scope = (uint32_t)index * scope_share(job->count);
    return index < job->count ? job->members[index].store : NULL;
}

struct column *store_pool_processes(struct workspace *space, struct column *processes, int view, size_t index,
                                    size_t count, struct error *err)
{
    if (processes->low <= processes->high && process_scope(processes->high) >= scope_share(count)) {
        error_fill(
            err, ERROR_FAILED,
            "has too many hosts, or is itself an export of several inputs, so it cannot be one of %zu; "
            "name fewer",
            count);
        return NULL;
    }
    if (view != EVENT_SETTING && view != EVENT_DIAGNOSTIC) /* unknown, but in this input */
        processes =
            column_formula(space, processes, OP_OR, column_constant(space, TYPE_INT, processes->rows, 0));
    return add_constant(space, processes, process_key((uint32_t)index * scope_share(count), 0));
}

/* Imports, for all members at once, what each would otherwise import by itself to give the column. */
static bool import_targets(const struct job_column *wanted, struct error *err)
{
    const struct view_column *description = &wanted->description;
    if (FIELD_IS_REFERENCE(description->type) &&
        !store_view(wanted->store, (int)FIELD_TARGET(description->type), err))
        return false;
    return description->origin != FROM_REFERENCE || store_view(wanted->store, (int)description->view, err);
}

/* A member's column in the job's terms. `first_id` counts the rows of a reference's target so far. */
static struct column *translate(const struct job_column *wanted, size_t index, struct column *part,
                                int64_t *first_id, struct error *err)
{
    struct workspace *space = &wanted->store->space;
    const struct member *member = &wanted->store->job->members[index];
    enum field_type type = wanted->description.type;
    if (type == FIELD_TIME)
        return add_constant(space, part, member->shift_ns);
    if (type == FIELD_PROCESS) {
        part = store_pool_processes(space, part, (int)wanted->kind, index, wanted->store->job->count, err);
        if (!part) {
            error_prepend(err, "%s: ", member->store->options.input->path);
            err->is_about_input = true;
        }
        return part;
    }
    if (!FIELD_IS_REFERENCE(type))
        return part;
    const struct frame *target = store_view(member->store, (int)FIELD_TARGET(type), err);
    if (!target)
        return NULL;
    part = add_constant(space, part, *first_id);
    *first_id += (int64_t)target->rows;
    return part;
}

static struct column *load_column(void *context, struct error *err)
{
    const struct job_column *wanted = context;
    struct workspace *space = &wanted->store->space;
    const struct job *job = wanted->store->job;
    if (!import_targets(wanted, err))
        return NULL;
    struct column **parts = pool_zeroed(&space->pool, job->count, sizeof(struct column *));
    int64_t first_id = 0;
    for (size_t i = 0; i < job->count; store_release_cache(job->members[i++].store)) {
        struct column *part = frame_load(store_view(job->members[i].store, (int)wanted->kind, err),
                                         wanted->description.name, err);
        parts[i] = part ? translate(wanted, i, part, &first_id, err) : NULL;
        if (!parts[i])
            return NULL;
    }
    return column_materialize(space, column_concat(space, parts, job->count));
}

static struct column *load_gpus(void *context, struct error *err)
{
    const struct job_column *wanted = context;
    struct job_column of_devices = {wanted->store, EVENT_DEVICE_INFO, wanted->description};
    struct column *identities = load_column(context, err);
    const struct column *described = identities ? load_column(&of_devices, err) : NULL;
    return described ? gpu_identity_pooled(&wanted->store->space, identities, described) : NULL;
}

/* `whole` has the columns before this one. */
static struct column *pool_column(struct store *store, enum event_kind kind, const struct frame *whole,
                                  const struct view_column *description)
{
    struct workspace *space = &store->space;
    switch (description->origin) {
    case FROM_ROW_NUMBER:
        return column_sequence(space, whole->rows);
    case FROM_SUM:
        return column_formula(space, frame_find(whole, description->key), OP_ADD,
                              frame_find(whole, description->column));
    case FROM_STEPS:
        return column_constant(space, TYPE_INT, whole->rows, VALUE_NULL);
    case FROM_FIELD:
    case FROM_REFERENCE:
    case FROM_ENTITY:
    case FROM_LINK:
    case FROM_LABEL:
    case FROM_PARTS:
        break;
    }
    enum value_type type = store_value_type(description->type);
    if (!whole->rows)
        return column_constant(space, type, 0, VALUE_NULL);
    struct job_column *wanted = pool_zeroed(&space->pool, 1, sizeof *wanted);
    *wanted = (struct job_column){store, kind, *description};
    bool is_gpu = description->origin == FROM_LABEL && description->label == LABEL_GPU;
    return column_deferred(space, type, whole->rows, is_gpu ? load_gpus : load_column, wanted);
}

const struct frame *job_view(struct store *store, enum event_kind kind, struct error *err)
{
    struct job *job = store->job;
    struct workspace *space = &store->space;
    if (!job_import(job, store_kinds_behind(kind), err))
        return NULL;
    struct frame *whole = frame_new(space, 0);
    for (size_t i = 0; i < job->count; store_release_cache(job->members[i++].store)) {
        const struct frame *part = store_view(job->members[i].store, (int)kind, err);
        if (!part)
            return NULL;
        whole->rows += part->rows;
    }
    if (whole->rows > MAX_ROWS) {
        error_fill(err, ERROR_FAILED, "the inputs have more than %zu %s together; use --per-file", MAX_ROWS,
                   event_types[kind].view);
        return NULL;
    }
    struct view view;
    view_describe((int)kind, &view);
    for (const struct view_column *column = view.columns; column < view.columns + view.count; column++)
        frame_put(whole, column->name, pool_column(store, kind, whole, column));
    return whole;
}

static bool read_time(struct store *store, const char *setting, int64_t *time_ns, struct error *err)
{
    const char *text;
    if (!store_setting(store, setting, &text, err))
        return false;
    *time_ns = text ? strtoll(text, NULL, 10) : -1;
    if (*time_ns < 0 || *time_ns >= TIME_LIMIT)
        *time_ns = VALUE_NULL;
    return true;
}

bool store_clock(struct store *store, int64_t *origin_ns, int64_t *end_ns, struct error *err)
{
    const struct job *job = store->job;
    if (!job)
        return read_time(store, SETTING_ORIGIN, origin_ns, err) && read_time(store, SETTING_END, end_ns, err);
    *origin_ns = *end_ns = VALUE_NULL;
    for (const struct member *member = job->members; member < job->members + job->count; member++) {
        if (member->origin_ns != VALUE_NULL)
            *origin_ns = member->origin_ns - member->shift_ns;
        if (member->length_ns != VALUE_NULL &&
            (*end_ns == VALUE_NULL || member->shift_ns + member->length_ns > *end_ns))
            *end_ns = member->shift_ns + member->length_ns;
    }
    return true;
}

static const char *path_of(const struct member *member)
{
    return member->store->options.input->path;
}

/* Times count from the earliest origin. */
static void align_clocks(struct job *job, struct pool *pool)
{
    const struct member *first = NULL, *last = NULL, *ends_first = NULL, *undated = NULL;
    size_t undated_count = 0;
    for (const struct member *member = job->members; member < job->members + job->count; member++) {
        if (member->origin_ns == VALUE_NULL) {
            if (!member->no_timeline && !undated_count++)
                undated = member;
            continue;
        }
        first = !first || member->origin_ns < first->origin_ns ? member : first;
        last = !last || member->origin_ns > last->origin_ns ? member : last;
        if (member->length_ns != VALUE_NULL &&
            (!ends_first ||
             member->origin_ns + member->length_ns < ends_first->origin_ns + ends_first->length_ns))
            ends_first = member;
    }
    for (struct member *member = job->members; first && member < job->members + job->count; member++)
        member->shift_ns = member->origin_ns == VALUE_NULL ? 0 : member->origin_ns - first->origin_ns;
    if (ends_first && ends_first->origin_ns + ends_first->length_ns < last->origin_ns)
        job->pending_warnings[WARNING_NO_OVERLAP] =
            pool_format(pool,
                        "they are pooled as ranks of one job, but %s ended before %s began; if they are "
                        "repeats, add --runs",
                        path_of(ends_first), path_of(last));
    if (undated)
        job->pending_warnings[WARNING_NO_ORIGIN] = pool_format(
            pool, "%s%s no time of day, so start times cannot be compared between inputs", path_of(undated),
            undated_count > 1 ? pool_format(pool, " and %zu more have", undated_count - 1) : " has");
}

/* Such as a capture and its export. Ranks may share an origin, but would not also end in the same nanosecond.
 */
static const char *find_copies(const struct job *job, struct pool *pool)
{
    struct tuple_set clocks = {.width = 2};
    const struct member **owners = pool_zeroed(pool, job->count, sizeof(struct member *));
    const char *warning = NULL;
    for (const struct member *member = job->members; !warning && member < job->members + job->count;
         member++) {
        if (member->origin_ns == VALUE_NULL || member->length_ns == VALUE_NULL)
            continue;
        size_t number = tuple_set_add(&clocks, (const int64_t[]){member->origin_ns, member->length_ns});
        if (owners[number])
            warning = pool_format(pool, "%s and %s seem to be one recording, which then counts twice",
                                  path_of(owners[number]), path_of(member));
        owners[number] = member;
    }
    tuple_set_clear(&clocks);
    return warning;
}

struct store *store_open_job(struct store *const *members, size_t count,
                             void (*prefetch)(void *context, kind_set kinds), void *context,
                             struct error *err)
{
    struct store *store = memory_zeroed(1, sizeof *store);
    struct pool *pool = &store->space.pool;
    struct job *job = store->job = pool_zeroed(pool, 1, sizeof *job);
    store->space.texts = members[0]->space.texts;
    store->space.is_of_capture = true;
    *job = (struct job){.members = pool_zeroed(pool, count, sizeof *job->members),
                        .count = count,
                        .prefetch = prefetch,
                        .context = context};
    for (size_t i = 0; i < count; store_release_cache(job->members[i++].store)) {
        struct member *member = &job->members[i];
        member->store = members[i];
        if (!read_time(member->store, SETTING_ORIGIN, &member->origin_ns, err) ||
            !read_time(member->store, SETTING_END, &member->length_ns, err) ||
            !store_setting(member->store, SETTING_NO_TIMELINE, &member->no_timeline, err)) {
            store_close(store);
            return NULL;
        }
    }
    align_clocks(job, pool);
    job->pending_warnings[WARNING_COPIES] = find_copies(job, pool);
    return store;
}

/* Among ranks that worked, one whose capture failed would go unnoticed. */
static const char *warning_of_no_kernels(struct store *store)
{
    const struct job *job = store->job;
    const struct member *first = NULL;
    size_t count = 0;
    for (const struct member *member = job->members; member < job->members + job->count; member++)
        if (!member->store->segments[EVENT_KERNEL]->sizes[PART_FACT] && !count++)
            first = member;
    return first ? pool_format(&store->space.pool,
                               "%zu of them %s no kernels; to learn why, run gpuan doctor %s", count,
                               count > 1 ? "have" : "has", path_of(first))
                 : NULL;
}

void job_warn(struct store *store, void (*warn)(void *context, const char *message, bool lost), void *context)
{
    struct job *job = store->job;
    for (size_t i = 0; i < COUNT_OF(job->pending_warnings); job->pending_warnings[i++] = NULL)
        if (job->pending_warnings[i])
            warn(context, job->pending_warnings[i], false);
    if (job->warned_of_kernels || !store->combined[EVENT_KERNEL] || !store->combined[EVENT_KERNEL]->rows)
        return;
    job->warned_of_kernels = true;
    const char *warning = warning_of_no_kernels(store);
    if (warning)
        warn(context, warning, false);
}
