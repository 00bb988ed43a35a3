#include "engine/base/threads.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>

#include <cmocka.h>

enum { TASKS = 3000, MOST_SLOTS = 64 };
static const size_t limits[] = {1, 2, 7};

struct record {
    atomic_size_t runs[TASKS], faults;
    size_t in_slot[MOST_SLOTS], places, taken, refused_task;
};

static void count_inner(void *context, size_t task, size_t worker)
{
    *(size_t *)context += task + worker;
}

static void count_run(void *context, size_t task, size_t worker)
{
    struct record *record = context;
    size_t inner = 0;
    threads_run(4, count_inner, &inner);
    record->faults += worker >= record->places || record->in_slot[worker] > task || inner != 6;
    record->in_slot[worker] = task + 1;
    record->runs[task]++;
}

static void each_task_runs_once(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        threads_limit = limits[i];
        struct record record = {.places = threads_for(TASKS)};
        assert_int_equal(record.places, limits[i]);
        threads_run(0, count_run, &record);
        threads_run(TASKS, count_run, &record);
        assert_int_equal(record.faults, 0);
        for (size_t task = 0; task < TASKS; task++)
            assert_int_equal(record.runs[task], 1);
    }
}

static void make(void *context, size_t task, size_t slot)
{
    struct record *record = context;
    record->faults += slot >= record->places || record->in_slot[slot];
    record->in_slot[slot] = task + 1;
}

static bool take(void *context, size_t task, size_t slot)
{
    struct record *record = context;
    record->faults += task != record->taken++ || record->in_slot[slot] != task + 1;
    record->in_slot[slot] = 0;
    return task != record->refused_task;
}

static void results_are_taken_in_order_until_one_is_refused(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        threads_limit = limits[i];
        for (size_t refused = 0; refused <= TASKS; refused += TASKS / 2) {
            struct record record = {.places = threads_slots(TASKS), .refused_task = refused};
            assert_true(threads_in_order(0, make, take, &record));
            assert_int_equal(threads_in_order(TASKS, make, take, &record), refused == TASKS);
            assert_int_equal(record.taken, refused == TASKS ? TASKS : refused + 1);
            assert_int_equal(record.faults, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_task_runs_once),
                                       cmocka_unit_test(results_are_taken_in_order_until_one_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
