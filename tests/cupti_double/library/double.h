/* The parts of the libcupti stand-in. docs/development/recorder-testing.md is its manual. */
#ifndef GPUAN_CUPTI_DOUBLE_H
#define GPUAN_CUPTI_DOUBLE_H

#include "driver.h"

#include <stdbool.h>

enum { CALLBACK_IDS = 2048 };

/* rules.c */

/* Says which rule the client broke, and aborts. */
_Noreturn void rules_broken(const char *rule);
_Noreturn void rules_hang(void);
/* Starts each CUPTI function. Returns the result that CUPTI_DOUBLE_FAIL injects, or crashes or hangs. */
CUptiResult rules_enter(const char *function, uint32_t argument);

/* release.c */

/* The emulated toolkit: 1204 for 12.4. */
int release_number(void);
/* 0 for a kind that the double does not know. */
size_t release_record_size(CUpti_ActivityKind kind);
/* Aborts unless the real libcupti named by CUPTI_DOUBLE_CHECK, if any, finds the same records. */
void release_check_buffer(uint8_t *bytes, size_t size);

/* subscriber.c */

void subscriber_require(void);
void subscriber_notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

/* buffers.c */

void buffers_register(CUpti_BuffersCallbackRequestFunc request, CUpti_BuffersCallbackCompleteFunc complete,
                      bool promised_zeroed);
void buffers_add(const union record *record, bool pending);
void buffers_complete_pending(void);
/* Nothing promises that work in flight gets its times once its kind is disabled, so here it never does. */
void buffers_abandon_pending(void);
void buffers_steal(void);
void buffers_drop(size_t records);
size_t buffers_backlog(void);
void buffers_flush(bool forced);
void buffers_deliver_foreign(const union record *record);

#endif
