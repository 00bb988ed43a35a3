/* Reads the rows of one of rocprofv3's CSVs, by the names of its columns. */
#ifndef GPUAN_IMPORTERS_ROCM_TABLE_ROWS_H
#define GPUAN_IMPORTERS_ROCM_TABLE_ROWS_H

#include "importers/csv/bad_rows.h"

/* C(NAME, its labels in different versions) */
#define ROCM_NUMBER_COLUMNS(C)                        \
    C(START, "Start_Timestamp")                       \
    C(END, "End_Timestamp")                           \
    C(CORRELATION, "Correlation_Id")                  \
    C(PID, "Process_Id")                              \
    C(TID, "Thread_Id")                               \
    C(QUEUE, "Queue_Id")                              \
    C(STREAM, "Stream_Id")                            \
    C(SHARED, "LDS_Block_Size", "Group_Segment_Size") \
    C(LOCAL, "Scratch_Size", "Private_Segment_Size")  \
    C(REGISTERS, "VGPR_Count")                        \
    C(BLOCK_X, "Workgroup_Size_X")                    \
    C(BLOCK_Y, "Workgroup_Size_Y")                    \
    C(BLOCK_Z, "Workgroup_Size_Z")                    \
    C(GRID_X, "Grid_Size_X")                          \
    C(GRID_Y, "Grid_Size_Y")                          \
    C(GRID_Z, "Grid_Size_Z")                          \
    C(BYTES, "Bytes", "Size")                         \
    C(NODE, "Logical_Node_Id")                        \
    C(UNITS, "Cu_Count")                              \
    C(MEGAHERTZ, "Max_Engine_Clk_Fcompute")
#define ROCM_TEXT_COLUMNS(C)      \
    C(RUN, "Guid")                \
    C(KERNEL, "Kernel_Name")      \
    C(AGENT, "Agent_Id")          \
    C(DIRECTION, "Direction")     \
    C(FROM, "Source_Agent_Id")    \
    C(TO, "Destination_Agent_Id") \
    C(DOMAIN, "Domain")           \
    C(FUNCTION, "Function")       \
    C(AGENT_TYPE, "Agent_Type")   \
    C(PRODUCT, "Product_Name")    \
    C(ARCHITECTURE, "Name")

#define AS_CELL_ENUM(NAME, ...) CELL_##NAME,
enum rocm_cell { ROCM_NUMBER_COLUMNS(AS_CELL_ENUM) ROCM_TEXT_COLUMNS(AS_CELL_ENUM) CELL_COUNT };
enum { FIRST_TEXT_CELL = CELL_RUN };

enum rocm_table {
    TABLE_OF_NOTHING_KNOWN,
    TABLE_OF_AGENTS,
    TABLE_OF_CALLS,
    TABLE_OF_KERNELS,
    TABLE_OF_COPIES
};

struct rocm_rows {
    struct records *records;
    enum rocm_table table;
    char delimiter;
    size_t width;
    int places[CELL_COUNT]; /* -1 for a column that it lacks */
    bool has_row;
    const char *text[CELL_COUNT];    /* "" where there is none */
    int64_t number[FIRST_TEXT_CELL]; /* VALUE_NULL likewise */
    int64_t good_count;
    struct bad_rows bad;
};

/* Reads the header, and sets `table`. Close it even if this fails. */
bool rocm_rows_open(struct rocm_rows *rows, const struct input *file, struct error *err);
/* Moves to the next row that can be read, and counts the others. Clears `has_row` at the end. */
bool rocm_rows_next(struct rocm_rows *rows, struct error *err);
void rocm_rows_close(struct rocm_rows *rows);

#endif
