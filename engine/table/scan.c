#include "engine/table/scan.h"

#include "engine/base/threads.h"

enum {
    LEAST_ROWS_A_THREAD = 32768, /* fewer take less time than starting one */
    SLOT_BATCHES = 16,     /* over all columns: enough to be worth a lock, and few enough to stay cached */
    LEAST_SHARED_COST = 3, /* cheaper reading takes less time than handing its values over */
};

static size_t batches_of(const struct scan *scan)
{
    return (scan->columns[0]->rows + BATCH_ROWS - 1) / BATCH_ROWS;
}

static void read_batch(const struct scan *scan, size_t number, struct batch *batch)
{
    batch->first = number * BATCH_ROWS;
    batch->count = batch_size(batch->first, scan->columns[0]->rows);
    for (size_t c = 0; c < scan->width; c++)
        column_read(scan->columns[c], batch->first, batch->count, batch->values[c]);
    if (scan->refine)
        scan->refine(scan->context, batch);
}

static struct batch *batches_new(struct pool *pool, size_t count, size_t width)
{
    struct batch *batches = pool_zeroed(pool, count, sizeof *batches);
    int64_t(*values)[BATCH_ROWS] = pool_zeroed(pool, count * width, sizeof *values);
    for (size_t i = 0; i < count; i++)
        batches[i].values = values + i * width;
    return batches;
}

struct pass {
    const struct scan *scan;
    struct batch *batches;
    size_t share; /* batches a task */
};

static size_t share_of(const struct pass *pass, size_t task)
{
    size_t all = batches_of(pass->scan), left = all > task * pass->share ? all - task * pass->share : 0;
    return left < pass->share ? left : pass->share;
}

static void visit_part(void *context, size_t part, size_t worker)
{
    const struct pass *pass = context;
    struct batch batch = pass->batches[worker];
    for (size_t i = 0, count = share_of(pass, part); i < count; i++) {
        read_batch(pass->scan, part * pass->share + i, &batch);
        pass->scan->visit(pass->scan->context, &batch, part);
    }
}

static void visit_parts(const struct scan *scan, size_t parts)
{
    struct pool pool = {0};
    struct pass pass = {scan, batches_new(&pool, threads_for(parts), scan->width),
                        (batches_of(scan) + parts - 1) / parts};
    threads_run(parts, visit_part, &pass);
    pool_clear(&pool);
}

static void fill_slot(void *context, size_t task, size_t slot)
{
    const struct pass *pass = context;
    for (size_t i = 0, count = share_of(pass, task); i < count; i++)
        read_batch(pass->scan, task * pass->share + i, &pass->batches[slot * pass->share + i]);
}

static bool visit_slot(void *context, size_t task, size_t slot)
{
    const struct pass *pass = context;
    for (size_t i = 0, count = share_of(pass, task); i < count; i++)
        pass->scan->visit(pass->scan->context, &pass->batches[slot * pass->share + i], 0);
    return true;
}

void scan_in_order(const struct scan *scan)
{
    size_t cost = scan->refine != NULL;
    for (size_t c = 0; c < scan->width; c++)
        cost += scan->columns[c]->cost;
    if (cost < LEAST_SHARED_COST || scan_parts(scan->columns[0]->rows, 0) == 1) {
        visit_parts(scan, 1);
        return;
    }
    struct pool pool = {0};
    struct pass pass = {.scan = scan, .share = SLOT_BATCHES / scan->width + 1};
    size_t tasks = (batches_of(scan) + pass.share - 1) / pass.share;
    pass.batches = batches_new(&pool, threads_slots(tasks) * pass.share, scan->width);
    threads_in_order(tasks, fill_slot, visit_slot, &pass);
    pool_clear(&pool);
}

size_t scan_parts(size_t rows, size_t state_bytes)
{
    return threads_for(rows / (LEAST_ROWS_A_THREAD + state_bytes / 2));
}

void scan_in_parts(const struct scan *scan, size_t parts)
{
    if (parts > 1)
        visit_parts(scan, parts);
    else
        scan_in_order(scan);
}

void batch_keep_known(struct batch *batch, size_t width, size_t tested)
{
    const int64_t *test = batch->values[tested];
    size_t count = batch->count, kept = 0;
    while (kept < count && test[kept] != VALUE_NULL)
        kept++;
    if (kept == count)
        return;
    uint16_t places[BATCH_ROWS] = {0};
    size_t unmoved = kept;
    for (size_t i = kept; i < count; i++) {
        places[kept] = (uint16_t)i;
        kept += test[i] != VALUE_NULL;
    }
    for (size_t c = 0; c < width; c++)
        for (size_t i = unmoved; i < kept; i++)
            batch->values[c][i] = batch->values[c][places[i]];
    batch->count = kept;
}
