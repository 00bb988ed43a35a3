/* Text inside HTML and XML. */
#ifndef GPUAN_OUTPUT_MARKUP_H
#define GPUAN_OUTPUT_MARKUP_H

#include "engine/output/printer.h"

/* A format's `escape`: makes any bytes valid and inert, as content or as an attribute's value. */
void markup_escape(const struct printer *printer, struct buffer *out, const char *text, size_t size);
/* A format's `comment`, for HTML. XML would refuse the "--" of a command line. */
void markup_comment(struct printer *printer, const char *line);

#endif
