/* Reads the tables of another profiler's database by description: which column fills which field. */
#ifndef GPUAN_IMPORTERS_TABLE_SCAN_H
#define GPUAN_IMPORTERS_TABLE_SCAN_H

#include "engine/base/memory.h"
#include "engine/store/sink.h"
#include "importers/database.h"
#include "importers/pair_memo.h"

struct table_reader {
    struct database database;
    struct sink *sink;
    struct error *err;
    const char *string_table;
    sqlite3_stmt *string_query; /* NULL if there is no such table */
    int64_t origin_ns;          /* for AS_TIME; 0 unless the caller sets it */
    struct pair_memo strings;
    struct pair_memo stacks; /* by the kind of event and the id that its table has for the stack */
    kind_set kinds_with_stacks;
    struct gathering *gathering; /* of the innermost scan under way */
    uint64_t rows_done, rows_expected;
};

/* `string_table` has a `value` for each `string_key`. Close it even if this fails. Later failures also go to
 * `err`. */
bool table_reader_open(struct table_reader *reader, const struct input *input, struct sink *sink,
                       const char *string_table, const char *string_key, struct error *err);
/* As database_close. */
bool table_reader_close(struct table_reader *reader, bool ok);

enum { TABLE_EXTRA_SLOTS = 4, TABLE_MAX_COLUMNS = EVENT_MAX_FIELDS + 2 * TABLE_EXTRA_SLOTS };

/* An event, followed by room for values that only help to complete it. */
union table_row {
    int64_t slot[EVENT_MAX_FIELDS + TABLE_EXTRA_SLOTS];
    struct {
        union event event;
        int64_t extra[TABLE_EXTRA_SLOTS];
        const char *raw_text; /* see AS_RAW_TEXT */
    };
};

#define EXTRA_SLOT(index) (EVENT_MAX_FIELDS + (index))

/* How a stored value becomes a field's. NULL always stays unknown. */
enum cell_form {
    AS_INTEGER,
    AS_REAL,
    AS_NONZERO,   /* 0 means "none" */
    AS_CUPTI_ID,  /* 0xFFFFFFFF means "none" */
    AS_INT32,     /* a signed number stored as unsigned */
    AS_THOUSANDS, /* kHz or kB */
    AS_UINT32,    /* the reverse */
    AS_TIME,      /* since 1970, so 0 means "none" */
    AS_END,       /* gives the duration; the start is in the slot before. The last of the arithmetic forms */
    AS_OBJECT,    /* CUPTI's id of a process or thread; gives the process, and the tid in the slot after */
    AS_PROCESS,   /* from a global id */
    AS_THREAD,    /* from a global id; gives the process, and the tid in the slot after */
    AS_SCOPE,     /* from a global id */
    AS_TID,       /* from a global id */
    AS_STRING_ID, /* a key of the string table */
    AS_NAME_ID,   /* the same, where 0 means "none" */
    AS_FILE_ID,   /* the same for a path, less its folders, which can name a user */
    AS_STACK_ID,  /* a key of the reader's `stacks` */
    AS_TEXT,
    AS_NONEMPTY_TEXT,
    AS_RAW_TEXT, /* fills no slot: lends the text, unless it is empty, to the visitor as `raw_text` */
    AS_UUID,
    AS_LABEL,    /* through the column's `label` */
    AS_CONSTANT, /* not a column: `names` is the field's text */
};

/* Where several columns fill one slot, the first that is not NULL counts. */
struct column_map {
    const char *names; /* spellings used by different versions, separated by '|' */
    size_t slot;
    enum cell_form form;
    bool essential;
    const char *(*label)(int64_t number);
};

/* These take the slot as FIELD_INDEX does. */
#define COLUMN(names, member, field, form)                   \
    {                                                        \
        names, FIELD_INDEX(member, field), form, false, NULL \
    }
#define ESSENTIAL(names, member, field, form)               \
    {                                                       \
        names, FIELD_INDEX(member, field), form, true, NULL \
    }
#define LABELLED(names, member, field, label)                     \
    {                                                             \
        names, FIELD_INDEX(member, field), AS_LABEL, false, label \
    }
#define CONSTANT(text, member, field) COLUMN(text, member, field, AS_CONSTANT)
#define EXTRA(names, index, form)                   \
    {                                               \
        names, EXTRA_SLOT(index), form, false, NULL \
    }
#define ESSENTIAL_EXTRA(names, index, form)        \
    {                                              \
        names, EXTRA_SLOT(index), form, true, NULL \
    }

/* Receives each row, on the thread that began the scan, and may scan another table. Returns false with the
 * export's error filled in. */
typedef bool row_visitor(struct table_reader *reader, union table_row *row, void *context);
/* Quicker, for a table whose rows all go to the sink: completes `count` rows at once, that differ only in
 * times, ids and other FACT fields that hold a number. It cannot see or set those. */
typedef bool rows_completer(struct table_reader *reader, union table_row *row, size_t count, void *context);

struct table_map {
    const char *name;
    enum event_kind kind;
    struct column_map columns[TABLE_MAX_COLUMNS];
    const char *where;        /* may use essential columns only */
    row_visitor *visit;       /* NULL sends each row to the sink */
    rows_completer *complete; /* optional */
};

/* Visits the table's rows in stored order. An absent table has none. One that lacks an essential
 * column has none either, and is reported as a loss of the table's kind. */
bool table_scan(struct table_reader *reader, const struct table_map *table, void *context);
/* Scans those tables whose kind the sink wants. */
bool table_scan_wanted(struct table_reader *reader, const struct table_map *tables, size_t count,
                       void *context);
/* Adds the rows of the wanted tables to what progress is measured against. */
void table_expect(struct table_reader *reader, const struct table_map *tables, size_t count);

static inline bool table_send(struct table_reader *reader, enum event_kind kind, const union table_row *row)
{
    return sink_event(reader->sink, kind, &row->event, reader->err);
}

/* The value of a SQL aggregate over the table; VALUE_NULL if it has none. Count with count(1): nothing
 * can interrupt count(*). */
int64_t table_measure(struct table_reader *reader, const char *aggregate, const char *table);

/* An Nsight Systems global id packs a hardware id and a VM id (8 bits each, together our scope), a pid and a
 * tid (24 bits each). */
static inline uint32_t nsys_scope(int64_t global_id)
{
    return (uint32_t)((uint64_t)global_id >> 48);
}

static inline int64_t nsys_process(int64_t global_id)
{
    return process_key(nsys_scope(global_id), (uint32_t)((uint64_t)global_id >> 24) & 0xFFFFFF);
}

static inline int64_t nsys_tid(int64_t global_id)
{
    return global_id & 0xFFFFFF;
}

#endif
