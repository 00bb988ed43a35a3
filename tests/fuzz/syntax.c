/* What the Lua host reads of a command line. The first line is a report and its arguments. Each further one
 * is "--OPTION VALUE", or else a line of a rename file. The report runs on a small simulated capture. */
#include "engine/report/report.h"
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

static struct store *open_capture(void)
{
    static struct store *store;
    static struct input input;
    struct error err;
    if (!store) {
        REQUIRE(input_open(&input, fuzz_file_of(capture, strlen(capture)).path, &err), "%s", err.message);
        input.is_temporary = true; /* which keeps the cache in memory */
        store = store_open(&(struct store_options){.input = &input, .decode = kineto_importer.decode}, &err);
        REQUIRE(store && store_complete(store, &err), "%s", err.message);
    }
    return store;
}

struct request {
    struct report_filter filters[MAX_LINES + 2];
    size_t filter_count;
    const char *method; /* of combining two captures, or NULL for a plain run */
    const char *top;
    struct buffer renames;
};

static void add_filter(struct request *request, const char *option, const char *value)
{
    request->filters[request->filter_count++] = (struct report_filter){option, value};
}

static void read_line(struct request *request, char *line)
{
    static const char *const options[] = {"device",      "pid",         "stream",     "kernel", "filter-time",
                                          "filter-nvtx", "launched-in", "any-thread", "top",    "columns",
                                          "sort",        "digits",      "units",      "names"};
    static const char *const comparing_options[] = {"fail-above", "noise", "min-share", "metric", "per"};
    if (strncmp(line, "--", 2) != 0) {
        buffer_format(&request->renames, "%s\n", line);
        return;
    }
    char *value = line + 2;
    const char *option = strsep(&value, " ");
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(options); i++)
        is_known |= strcmp(option, options[i]) == 0;
    for (size_t i = 0;
         request->method && !strcmp(request->method, "comparison") && i < COUNT_OF(comparing_options); i++)
        is_known |= strcmp(option, comparing_options[i]) == 0;
    if (is_known)
        add_filter(request, option, value ? value : "");
    if (strcmp(option, "top") == 0)
        request->top = value;
    if (!request->method &&
        (!strcmp(option, "runs") || !strcmp(option, "per_file") || !strcmp(option, "comparison")))
        request->method = option;
    if (request->method == option && !strcmp(option, "comparison"))
        add_filter(request, "comparing", value ? "per-launch" : "");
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
    struct store *store = open_capture();
    bool ok = request->method
                  ? report_gather(report, store, "base", 0, err) &&
                        report_gather(report, store, "new", !strcmp(request->method, "comparison"), err) &&
                        report_combine(report, request->method, err)
                  : report_run(report, store, err);
    size_t rows = 0;
    for (const struct cell *cells = NULL; ok && (ok = report_next_row(report, &cells, err)) && cells;)
        rows++;
    REQUIRE(!ok || report_head(report)->column_count, "the table has no columns");
    REQUIRE(!rows || !request->top || request->method || rows - 1 <= strtoull(request->top, NULL, 10),
            "%zu rows for --top %s", rows, request->top);
    return ok;
}

static bool run_report(const char *name, struct request *request)
{
    if (request->renames.size) {
        add_filter(request, "rename", "renames.txt");
        add_filter(request, "rename-text", buffer_string(&request->renames));
    }
    const struct report_options options = {.filters = request->filters,
                                           .filter_count = request->filter_count,
                                           .memory_limit = MEMORY_BYTES,
                                           .time_limit = SECONDS,
                                           .abandon = abandon,
                                           .remark = hear_remark};
    struct error err;
    struct report *report = report_load(name, &options, &err);
    REQUIRE(!report || !strchr(report_file_label(report), '/'), "the file label leaves its folder");
    bool ok = report && read_rows(report, request, &err);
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
    fuzz_free_lines(lines, count);
    return is_accepted;
}

const struct fuzz_target syntax_target = {.name = "syntax", .run = run};
