/* Expressions over a frame's columns, such as "if(bytes > 0, bytes / duration_ns)". The manual gives
 * the language. An expression becomes a recipe, so it is evaluated only when something reads it. */
#ifndef GPUAN_TABLE_EXPRESSION_H
#define GPUAN_TABLE_EXPRESSION_H

#include "engine/table/frame.h"

struct expression {
    const char *text;
    const struct frame *frame;
    const struct frame *parameters; /* a constant column for each :NAME */
    bool is_condition;              /* then a number counts as true unless it is 0 or NULL */
};

/* A condition gives 1 where it is true, and NULL elsewhere. An error names the place in the text. */
struct column *expression_compile(struct workspace *space, const struct expression *expression,
                                  struct error *err);

#endif
