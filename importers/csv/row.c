#include "importers/csv/row.h"

#include "engine/base/text.h"
#include "importers/conventions.h"
#include "importers/csv/numeral.h"
#include "importers/csv/operation.h"
#include "importers/rocm/meanings.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
enum { MAX_ID_DIGITS = 18 };

struct row {
    int64_t value[FIRST_TEXT_ROLE];
    int64_t step_ns[FIRST_SIZE_ROLE]; /* what the last digit is worth */
    bool is_rounded[FIRST_WHOLE_ROLE];
    const char *name;
    size_t name_size;
    int64_t process, device;
};

/* NULL for a cell that is empty, or holds a word for "empty". */
static const char *cell(const struct row_decoder *decoder, enum role role)
{
    static const char *const blanks[] = {"-", "None", "NULL", "N/A", "NA", "NaN", "#N/A"};
    const char *text = header_cell(&decoder->walk->header, decoder->walk->row, role);
    for (size_t i = 0; *text && strchr("-Nn#", *text) && role != ROLE_NAME && i < COUNT_OF(blanks); i++)
        if (strcasecmp(text, blanks[i]) == 0)
            return NULL;
    return *text ? text : NULL;
}

static bool reject(struct row_decoder *decoder, enum role role)
{
    const struct header *header = &decoder->walk->header;
    snprintf(decoder->fault, sizeof decoder->fault, "has \"%.40s\" for %s",
             header_cell(header, decoder->walk->row, role), header->columns[role].label);
    return true;
}

static bool read_hexadecimal(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = (int64_t)strtoull(text, &end, 16);
    return !*end && !errno;
}

static bool read_number(struct row_decoder *decoder, enum role role, struct row *row, struct error *err)
{
    const struct header *header = &decoder->walk->header;
    const struct header_column *column = &header->columns[role];
    const char *text = cell(decoder, role);
    row->value[role] = VALUE_NULL;
    if (!text)
        return true;
    if (role >= FIRST_WHOLE_ROLE && starts_with_any_case(text, "0x"))
        return read_hexadecimal(text, &row->value[role]) || reject(decoder, role);
    struct numeral numeral;
    int64_t unit = column->unit ? column->unit : 1;
    if (!numeral_parse(text, decoder->survey->decimal_mark, &numeral) ||
        !numeral_scale(&numeral, unit, &row->value[role]))
        return reject(decoder, role);
    if (role >= FIRST_WHOLE_ROLE)
        return numeral_is_whole(&numeral) || reject(decoder, role);
    /* nsys writes nanoseconds and bytes without decimals, so even 4.000 is in another unit. */
    if (!column->unit &&
        (!numeral_is_whole(&numeral) || (header->dialect == DIALECT_NSYS && numeral.power < -1))) {
        error_fill(err, ERROR_FAILED,
                   "%.40s is no count of %s; name the unit in the header, as in \"%s (%s)\"", text,
                   role < FIRST_SIZE_ROLE ? "nanoseconds" : "bytes", column->label,
                   role < FIRST_SIZE_ROLE ? "us" : "MB");
        return walk_fail(decoder->walk, err);
    }
    if (role < FIRST_SIZE_ROLE)
        numeral_scale(&(struct numeral){.digits = 1, .power = numeral.power}, unit, &row->step_ns[role]);
    row->is_rounded[role] = numeral_is_coarse(&numeral, unit);
    return role < FIRST_SIZE_ROLE || row->value[role] >= 0 || reject(decoder, role);
}

/* Cuts a final number in `brackets` off the text, as of "name [12]" or "GPU (0)". VALUE_NULL if it has none.
 */
static int64_t cut_bracketed_number(const char *text, size_t *size, const char *brackets)
{
    const char *open = memrchr(text, brackets[0], *size);
    size_t digits = open ? strspn(open + 1, DIGITS) : 0;
    if (!digits || digits > MAX_ID_DIGITS || open + digits + 2 != text + *size ||
        open[digits + 1] != brackets[1] || (open > text && open[-1] != ' '))
        return VALUE_NULL;
    *size = (size_t)(open - text) - (open > text);
    return strtoll(open + 1, NULL, 10);
}

/* The ordinal in "1", "Agent 1", "GPU 1" or "cuda:1", or else VALUE_NULL. */
static int64_t bare_ordinal(const struct row_decoder *decoder, const char *text)
{
    static const char *const words[] = {"agent", "gpu", "cuda", "device"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (starts_with_any_case(text, words[i]))
            text += strlen(words[i]);
    struct numeral numeral;
    int64_t ordinal;
    return numeral_parse(text + strspn(text, " :_"), decoder->survey->decimal_mark, &numeral) &&
                   numeral_scale(&numeral, 1, &ordinal)
               ? ordinal
               : VALUE_NULL;
}

/* Also declares the device. The sink takes that without touching the cache, so it cannot fail. */
static int64_t read_device(struct row_decoder *decoder, enum role role, int64_t process)
{
    const char *text = cell(decoder, role);
    if (!text)
        return VALUE_NULL;
    size_t size = strlen(text);
    int64_t ordinal = cut_bracketed_number(text, &size, "()");
    if (ordinal == VALUE_NULL && (ordinal = bare_ordinal(decoder, text)) != VALUE_NULL)
        size = 0;
    if (ordinal == VALUE_NULL)
        ordinal = dictionary_add(&decoder->unnumbered_devices, text, size);
    union event event = event_unknown;
    event.device_info.process = process;
    event.device_info.device = ordinal;
    event.device_info.name = size ? sink_text(decoder->sink, text, size) : VALUE_NULL;
    struct error unused;
    sink_event(decoder->sink, EVENT_DEVICE_INFO, &event, &unused);
    return ordinal;
}

static int64_t memory_kind(struct row_decoder *decoder, enum role role, enum event_kind kind)
{
    const char *text = cell(decoder, role), *label = text ? operation_memory_kind(text) : NULL;
    if (text && strcasecmp(text, label) != 0 && !(decoder->garbled & KIND_BIT(kind))) {
        char message[300];
        snprintf(message, sizeof message,
                 "line %" PRIu64 " has \"%.40s\" for %s, which is no kind of memory; it and any others are "
                 "read as %s",
                 records_line_number(decoder->walk->records), text, decoder->walk->header.columns[role].label,
                 label);
        sink_caveat(decoder->sink, kind, "unknown_memory_kind", message);
        decoder->garbled |= KIND_BIT(kind);
    }
    return sink_string(decoder->sink, label);
}

static int64_t grid_blocks(const struct row_decoder *decoder, int64_t grid, int64_t block)
{
    if (decoder->walk->header.dialect != DIALECT_ROCPROF)
        return grid;
    return rocm_grid_blocks(grid, block);
}

static void fill_kernel(struct row_decoder *decoder, const struct row *row, struct ev_kernel *kernel)
{
    const int64_t *value = row->value;
    size_t size = row->name_size;
    if (decoder->walk->header.dialect == DIALECT_ROCPROF)
        size = rocm_name_size(row->name, size);
    *kernel_name_field(kernel, row->name) = sink_text(decoder->sink, row->name, size);
    kernel->block_x = value[ROLE_BLOCK_X];
    kernel->block_y = value[ROLE_BLOCK_Y];
    kernel->block_z = value[ROLE_BLOCK_Z];
    kernel->grid_x = grid_blocks(decoder, value[ROLE_GRID_X], kernel->block_x);
    kernel->grid_y = grid_blocks(decoder, value[ROLE_GRID_Y], kernel->block_y);
    kernel->grid_z = grid_blocks(decoder, value[ROLE_GRID_Z], kernel->block_z);
    kernel->registers = value[ROLE_REGISTERS];
    kernel->static_shared_bytes = value[ROLE_STATIC_SHARED];
    kernel->dynamic_shared_bytes = value[ROLE_DYNAMIC_SHARED];
    kernel->local_bytes = value[ROLE_LOCAL];
    for (enum role role = ROLE_STATIC_SHARED; role <= ROLE_DYNAMIC_SHARED; role++)
        if (row->is_rounded[role] && value[role])
            decoder->rounded |= KIND_BIT(EVENT_KERNEL);
}

/* nvprof's "Unified Memory" column holds a migration's size, whose unit is beside it or in the row of units.
 */
static void read_migration_size(const struct row_decoder *decoder, struct row *row)
{
    const struct header *header = &decoder->walk->header;
    const char *text = cell(decoder, ROLE_UNIFIED);
    struct numeral numeral;
    const char *suffix = text ? numeral_scan(text, decoder->survey->decimal_mark, &numeral) : NULL;
    if (!suffix)
        return;
    int64_t unit = *suffix ? header_size_unit(header, suffix) : header->columns[ROLE_UNIFIED].unit;
    if (unit > 0 && numeral.digits >= 0 && numeral_scale(&numeral, unit, &row->value[ROLE_BYTES]))
        row->is_rounded[ROLE_BYTES] = numeral_is_coarse(&numeral, unit);
}

static int64_t mark_rounded(struct row_decoder *decoder, const struct row *row, enum event_kind kind)
{
    if (!row->is_rounded[ROLE_BYTES])
        return VALUE_NULL;
    decoder->rounded |= KIND_BIT(kind);
    return 1;
}

static void fill_memcpy(struct row_decoder *decoder, struct row *row, struct ev_memcpy *copy)
{
    if (row->value[ROLE_BYTES] == VALUE_NULL)
        read_migration_size(decoder, row);
    copy->bytes = row->value[ROLE_BYTES];
    copy->approximate = mark_rounded(decoder, row, EVENT_MEMCPY);
    copy->direction = sink_string(decoder->sink, operation_direction(row->name));
    copy->src_kind = memory_kind(decoder, ROLE_SRC_KIND, EVENT_MEMCPY);
    copy->dst_kind = memory_kind(decoder, ROLE_DST_KIND, EVENT_MEMCPY);
    copy->src_device = read_device(decoder, ROLE_SRC_DEVICE, row->process);
    copy->dst_device = read_device(decoder, ROLE_DST_DEVICE, row->process);
    copy->address = row->value[ROLE_ADDRESS];
}

static void fill_page_fault(struct row_decoder *decoder, const struct row *row, struct ev_page_fault *fault)
{
    bool is_cpu = strcasestr(row->name, "CPU");
    const char *detail = cell(decoder, ROLE_UNIFIED);
    struct numeral count;
    fault->side = sink_string(decoder->sink, is_cpu ? "CPU" : "GPU");
    fault->address = row->value[ROLE_ADDRESS];
    fault->device = is_cpu ? VALUE_NULL : row->device;
    if (is_cpu) {
        fault->faults = 1;
        fault->instruction = sink_string(decoder->sink, detail);
    } else if (detail && numeral_parse(detail, decoder->survey->decimal_mark, &count)) {
        numeral_scale(&count, 1, &fault->faults);
    }
}

#define FILL_INTERVAL(to, row)                                                                 \
    ((to).start_ns = (row)->value[ROLE_START], (to).duration_ns = (row)->value[ROLE_DURATION], \
     (to).process = (row)->process)
#define FILL_GPU_WORK(to, row)                                                                       \
    (FILL_INTERVAL(to, row), (to).device = (row)->device, (to).context = (row)->value[ROLE_CONTEXT], \
     (to).stream = (row)->value[ROLE_STREAM], (to).green_context = (row)->value[ROLE_GREEN_CONTEXT], \
     (to).correlation = (row)->value[ROLE_CORRELATION])

static bool send(struct row_decoder *decoder, enum event_kind kind, struct row *row, struct error *err)
{
    union event event = event_unknown;
    if (kind == EVENT_KERNEL) {
        FILL_GPU_WORK(event.kernel, row);
        fill_kernel(decoder, row, &event.kernel);
    } else if (kind == EVENT_MEMCPY) {
        FILL_GPU_WORK(event.memcpy, row);
        fill_memcpy(decoder, row, &event.memcpy);
    } else if (kind == EVENT_MEMSET) {
        FILL_GPU_WORK(event.memset, row);
        event.memset.bytes = row->value[ROLE_BYTES];
        event.memset.approximate = mark_rounded(decoder, row, kind);
        event.memset.memory_kind = memory_kind(decoder, ROLE_SRC_KIND, kind);
    } else if (kind == EVENT_PAGE_FAULT) {
        FILL_INTERVAL(event.page_fault, row);
        fill_page_fault(decoder, row, &event.page_fault);
    } else {
        FILL_INTERVAL(event.api_call, row);
        event.api_call.correlation = row->value[ROLE_CORRELATION];
        event.api_call.symbol = sink_text(decoder->sink, row->name, row->name_size);
        event.api_call.api =
            sink_string(decoder->sink, starts_with(row->name, "cuda") ? "runtime" : "driver");
    }
    decoder->seen |= KIND_BIT(kind);
    return sink_event(decoder->sink, kind, &event, err);
}

static void read_name(const struct row_decoder *decoder, struct row *row)
{
    if (row->name[0] == '\'' && row->name[1] && strchr("=+-@\t\r", row->name[1]))
        row->name++; /* the guard against spreadsheet formulas */
    row->name_size = strlen(row->name);
    if (decoder->walk->header.dialect != DIALECT_NVPROF)
        return;
    int64_t id = cut_bracketed_number(row->name, &row->name_size, "[]");
    if (row->value[ROLE_CORRELATION] == VALUE_NULL)
        row->value[ROLE_CORRELATION] = id;
}

/* -1 for an unknown word in the "kind" column. */
static int read_kind(const struct row_decoder *decoder, const struct row *row)
{
    const char *word = cell(decoder, ROLE_KIND);
    int kind = word ? operation_kind_of_word(word) : (int)operation_kind(row->name);
    /* With --print-api-trace as well, nvprof puts the calls in the same table. */
    bool is_call = kind == EVENT_KERNEL && decoder->walk->header.dialect == DIALECT_NVPROF &&
                   row->value[ROLE_GRID_X] == VALUE_NULL && !cell(decoder, ROLE_DEVICE) &&
                   starts_with(row->name, "cu");
    return is_call ? EVENT_API_CALL : kind;
}

/* Leaves a start from the origin, and a duration. Times that cannot be right are for the sink to count. */
static void normalize_times(struct row_decoder *decoder, struct row *row)
{
    int64_t *start = &row->value[ROLE_START], *duration = &row->value[ROLE_DURATION];
    int64_t origin = decoder->survey->origin_ns;
    if (row->value[ROLE_END] != VALUE_NULL && __builtin_sub_overflow(row->value[ROLE_END], *start, duration))
        *duration = -1;
    if (origin != VALUE_NULL && (!*start || __builtin_sub_overflow(*start, origin, start)))
        *duration = -1;
}

/* Time that goes back after a repeated header means a second capture, joined to the first. */
static void assign_process(struct row_decoder *decoder, struct row *row)
{
    const struct walk *walk = decoder->walk;
    int64_t pid = row->value[ROLE_PID];
    if (decoder->header_line && decoder->header_line != walk->header_line &&
        row->value[ROLE_START] < decoder->previous_start)
        decoder->scope++;
    decoder->header_line = walk->header_line;
    decoder->previous_start = row->value[ROLE_START];
    row->process = process_key(decoder->scope, pid == VALUE_NULL ? walk->nvprof_pid : (uint32_t)pid);
}

static bool is_footer(struct row_decoder *decoder, const struct row *row, enum role length)
{
    struct footer_row times = {
        .name = row->name,
        .line = records_line_number(decoder->walk->records),
        .header_line = decoder->walk->header_line,
        .ns = {row->value[ROLE_START], row->value[length] == VALUE_NULL ? 0 : row->value[length]},
        .step_ns = {row->step_ns[ROLE_START], row->step_ns[length]},
    };
    return footer_skips(&decoder->footer, &times);
}

bool row_decode(struct row_decoder *decoder, struct error *err)
{
    const struct walk *walk = decoder->walk;
    struct row row = {.name = cell(decoder, ROLE_NAME)};
    decoder->fault[0] = 0;
    if (walk->other_delimiter)
        snprintf(decoder->fault, sizeof decoder->fault,
                 "has another delimiter between its cells than the header has");
    else if (walk->row->is_broken)
        snprintf(decoder->fault, sizeof decoder->fault, "is cut short, or has an unclosed quote");
    else if (walk->is_misshapen && walk->row->is_unended && walk->row->count == 1)
        snprintf(decoder->fault, sizeof decoder->fault, "is cut short, or is a note with no line end");
    else if (walk->is_misshapen)
        snprintf(decoder->fault, sizeof decoder->fault, "has %zu cells for %zu columns", walk->row->count,
                 walk->header.labelled_width);
    for (enum role role = 0; role < FIRST_TEXT_ROLE && !decoder->fault[0]; role++)
        if (!read_number(decoder, role, &row, err))
            return false;
    if (decoder->fault[0])
        return true;
    if (!row.name || row.value[ROLE_START] == VALUE_NULL)
        return reject(decoder, row.name ? ROLE_START : ROLE_NAME);
    enum role length = header_length_role(&walk->header);
    if (is_footer(decoder, &row, length))
        return true;
    read_name(decoder, &row);
    int kind = read_kind(decoder, &row);
    if (kind < 0 || kind == OPERATION_IGNORED)
        return kind >= 0 || reject(decoder, ROLE_KIND);
    if (row.value[length] == VALUE_NULL && kind != EVENT_PAGE_FAULT)
        return reject(decoder, length);
    if (walk->header.columns[ROLE_STREAM].index < 0)
        row.value[ROLE_STREAM] = row.value[ROLE_QUEUE];
    normalize_times(decoder, &row);
    assign_process(decoder, &row);
    row.device = read_device(decoder, ROLE_DEVICE, row.process);
    return send(decoder, (enum event_kind)kind, &row, err);
}

void row_decoder_free(struct row_decoder *decoder)
{
    dictionary_free(&decoder->unnumbered_devices);
}
