/* What the Lua host reads of a command line. The first line is a report and its arguments. Each further one
 * is "--OPTION VALUE", or else a line of a rename file. The report runs on a small simulated capture. */
#include "engine/compare/compare.h"
#include "engine/present/presentation.h"
#include "fuzz.h"
#include "importers/importer.h"

#include <stdlib.h>

enum { MAX_LINES = 24, MEMORY_BYTES = 16 << 20, SECONDS = 2 };

#define EVENT(category, name, start, duration, more)                                                    \
    "{\"ph\":\"X\",\"cat\":\"" category "\",\"name\":\"" name "\",\"ts\":" #start ",\"dur\":" #duration \
    "," more "}"
#define ON_HOST(id) "\"pid\":9,\"tid\":9,\"args\":{\"correlation\":" #id "}"
#define ON_STREAM(stream, id) \
    "\"pid\":0,\"tid\":" #stream ",\"args\":{\"bytes\":4096,\"correlation\":" #id "}"

/* clang-format off */
static const char capture[] = "["
    EVENT("user_annotation", "step", 1, 40, ON_HOST(0)) ","
    EVENT("user_annotation", "step", 50, 40, ON_HOST(0)) ","
    EVENT("cpu_op", "aten::mm", 2, 8, ON_HOST(0)) ","
    EVENT("cuda_runtime", "cudaLaunchKernel", 3, 2, ON_HOST(1)) ","
    EVENT("cuda_runtime", "cudaLaunchKernel", 52, 2, ON_HOST(2)) ","
    EVENT("cuda_runtime", "cudaMemcpy", 60, 20, ON_HOST(3)) ","
    EVENT("kernel", "void a::gemm<float>(float *)", 6, 20, ON_STREAM(7, 1)) ","
    EVENT("kernel", "void b::gemm<float>(float *)", 56, 9, ON_STREAM(7, 2)) ","
    EVENT("kernel", "relu", 10, 3, ON_STREAM(8, 4)) ","
    EVENT("gpu_memcpy", "Memcpy HtoD (Pageable -> Device)", 66, 12, ON_STREAM(7, 3)) "]";
/* clang-format on */

/* Five steps, with all that what_if can change: a copy, a wait, a collective and work on the host. */
static const char *training(void)
{
    static const struct {
        const char *category, *name;
        int start, duration, stream, correlation;
    } step[] = {
        {"user_annotation", "ProfilerStep#0", 0, 190, 0, 0},
        {"user_annotation", "forward", 20, 30, 0, 0},
        {"cpu_op", "aten::mm", 22, 12, 0, 0},
        {"cuda_runtime", "cudaMemcpyAsync", 2, 6, 0, 1},
        {"cuda_runtime", "cudaLaunchKernel", 24, 4, 0, 2},
        {"cuda_runtime", "cudaLaunchKernel", 40, 4, 0, 3},
        {"cuda_runtime", "cudaLaunchKernel", 55, 4, 0, 4},
        {"cuda_runtime", "cudaDeviceSynchronize", 62, 90, 0, 5},
        {"gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 9, 12, 7, 1},
        {"kernel", "void gemm<float>(float *)", 30, 60, 7, 2},
        {"kernel", "relu", 91, 9, 7, 3},
        {"kernel", "ncclDevKernel_AllReduce", 101, 48, 8, 4},
    };
    static struct buffer trace;
    for (int number = 0; number < 5; number++)
        for (size_t i = 0; i < COUNT_OF(step); i++)
            buffer_format(
                &trace,
                "%c{\"ph\":\"X\",\"cat\":\"%s\",\"name\":\"%s\",\"ts\":%d,\"dur\":%d,\"pid\":%d,\"tid\":%d,"
                "\"args\":{\"bytes\":4096,\"correlation\":%d}}",
                trace.size ? ',' : '[', step[i].category, step[i].name, 200 * number + step[i].start,
                step[i].duration, step[i].stream ? 0 : 9, step[i].stream ? step[i].stream : 9,
                10 * number + step[i].correlation);
    buffer_byte(&trace, ']');
    return buffer_string(&trace);
}

/* A process runs one target, and so needs one capture. */
static struct store *store;

static void open_capture(const char *trace)
{
    static struct input input;
    struct error err;
    REQUIRE(input_open(&input, fuzz_file_of(trace, strlen(trace)).path, &err), "%s", err.message);
    input.is_temporary = true; /* which keeps the cache in memory */
    store = store_open(&(struct store_options){.input = &input, .decode = kineto_importer.decode}, &err);
    REQUIRE(store && store_complete(store, &err), "%s", err.message);
}

struct request {
    struct filter_options filters;
    struct presentation_options presentation;
    struct comparison_options comparison;
    bool combines; /* two captures */
    enum combination combination;
    struct buffer renames;
    struct pool pool;
};

static void give_option(void *set, const struct option_field *fields, const char *option, const char *value,
                        struct pool *pool)
{
    for (const struct option_field *field = fields; field->name; field++) {
        void *member = (char *)set + field->offset;
        if (strcmp(field->name, option) != 0)
            continue;
        if (field->type == HOLDS_FLAG)
            *(bool *)member = true;
        else if (field->type == HOLDS_TEXT)
            *(const char **)member = value;
        else
            string_list_add(member, value, pool);
    }
}

static void read_line(struct request *request, char *line)
{
    static const char *const combinations[] = {
        [COMBINE_PER_FILE] = "per_file", [COMBINE_RUNS] = "runs", [COMBINE_COMPARISON] = "comparison"};
    if (strncmp(line, "--", 2) != 0) {
        buffer_format(&request->renames, "%s\n", line);
        return;
    }
    char *rest = line + 2;
    const char *option = strsep(&rest, " "), *value = rest ? rest : "";
    give_option(&request->filters, filter_fields, option, value, &request->pool);
    give_option(&request->presentation, presentation_fields, option, value, &request->pool);
    give_option(&request->comparison, comparison_fields, option, value, &request->pool);
    for (size_t i = 0; !request->combines && i < COUNT_OF(combinations); i++) {
        request->combines = strcmp(option, combinations[i]) == 0;
        request->combination = (enum combination)i;
    }
}

static void hear_remark(void *context, enum remark_rank rank, const char *text)
{
    (void)context;
    REQUIRE(rank != REMARK_PRINT, "a built-in script prints: %s", text);
}

static void abandon(const char *message)
{
    fuzz_fail(__FILE__, __LINE__, "a report does not stop: %s", message);
}

static bool read_rows(struct report *report, const struct request *request, struct error *err)
{
    enum combination combination = request->combination;
    const char *top = request->presentation.top;
    bool ok = request->combines ? compare_gather(report, combination, store, "base", 0, err) &&
                                      compare_gather(report, combination, store, "new",
                                                     combination == COMBINE_COMPARISON, err) &&
                                      compare_combine(report, combination, err)
                                : report_run(report, store, err);
    size_t rows = 0;
    for (const struct cell *cells = NULL; ok && (ok = report_next_row(report, &cells, err)) && cells;)
        rows++;
    REQUIRE(!ok || report_head(report)->column_count, "the table has no columns");
    REQUIRE(!rows || !top || request->combines || rows - 1 <= strtoull(top, NULL, 10),
            "%zu rows for --top %s", rows, top);
    return ok;
}

static bool run_report(const char *name, struct request *request)
{
    request->presentation.rename_path = request->renames.size ? "renames.txt" : NULL;
    request->presentation.rename_text = request->renames.size ? buffer_string(&request->renames) : NULL;
    const struct report_options options = {.sandbox = {.memory_limit = MEMORY_BYTES,
                                                       .time_limit = SECONDS,
                                                       .abandon = abandon,
                                                       .remark = hear_remark},
                                           .filters = request->filters};
    struct error err;
    struct report *report = report_new(&options, &err);
    bool ok = report && presentation_set(report, &request->presentation, &err) &&
              compare_set(report, &request->comparison, &err) && report_load(report, name, &err);
    REQUIRE(!ok || !strchr(report_file_label(report), '/'), "the file label leaves its folder");
    ok = ok && read_rows(report, request, &err);
    /* Whatever Lua itself raises comes as ERROR_FAILED. An argument may ask for more rows than fit. */
    REQUIRE(ok || err.code == ERROR_USAGE || err.code == ERROR_NO_DATA ||
                strstr(err.message, "--memory-limit"),
            "no clear refusal: %s", err.message);
    report_free(report);
    return ok;
}

static bool run(const uint8_t *data, size_t size)
{
    char *lines[MAX_LINES];
    size_t count = fuzz_split_lines(data, size, lines, MAX_LINES);
    struct request request = {0};
    for (size_t i = 1; i < count; i++)
        read_line(&request, lines[i]);
    bool names_file = count && strcspn(*lines, "/.") < strcspn(*lines, ":");
    bool is_accepted = count && !names_file && run_report(*lines, &request);
    buffer_free(&request.renames);
    pool_clear(&request.pool);
    fuzz_free_lines(lines, count);
    return is_accepted;
}

static bool run_syntax(const uint8_t *data, size_t size)
{
    if (!store)
        open_capture(capture);
    return run(data, size);
}

static bool run_steps(const uint8_t *data, size_t size)
{
    if (!store)
        open_capture(training());
    return run(data, size);
}

const struct fuzz_target syntax_target = {.name = "syntax", .run = run_syntax};
const struct fuzz_target steps_target = {.name = "steps", .run = run_steps};
