/* Names come from profiled programs and can hold any bytes. These make them valid UTF-8, and inert. */
#ifndef GPUAN_OUTPUT_SAFE_TEXT_H
#define GPUAN_OUTPUT_SAFE_TEXT_H

#include "engine/base/buffer.h"

/* Adds the text, with each byte that is not UTF-8 written as \xNN. */
void text_add_valid(struct buffer *out, const char *text, size_t size);
/* The same, also spelling out whatever could steer a terminal: \n, \t, \x1b, \u202e, ... */
void text_add_printable(struct buffer *out, const char *text, size_t size);
/* The same, as a copy. */
const char *text_printable(const char *text, struct pool *pool);

/* Terminal cells that printable text takes. */
size_t text_width(const char *text, size_t size);
/* The bytes of the longest start of printable text that fits `width` cells. */
size_t text_fit(const char *text, size_t size, size_t width);

/* Adds the text made printable, in lines of at most `width` cells that each begin with a space. */
void text_add_paragraph(struct buffer *out, const char *text, size_t width);

#endif
