/* The words that stand in enumerated text fields. Captures store the words, not the numbers. */
#ifndef GPUAN_SCHEMA_LABELS_H
#define GPUAN_SCHEMA_LABELS_H

#include <stdint.h>

/* A range in one of these domains is an operator of that framework. */
#define DOMAIN_PYTORCH "PyTorch"
#define DOMAIN_XLA "XLA"
#define DOMAIN_TENSORFLOW "TensorFlow"
/* The attribute with an operator's input shapes, as in "[[2,3],[3,4]]". */
#define ATTRIBUTE_SHAPES "Input Dims"

#define STYLE_PUSH_POP "PushPop"
#define STYLE_START_END "StartEnd"

#define STACK_WHOLE "whole"
#define STACK_CUT "cut"
#define STACK_LEAF "leaf"

#define SWITCH_IN "in"
#define SWITCH_OUT "out"
#define SWITCH_PREEMPTED "preempted"
#define SWITCH_BLOCKED "blocked"
#define SWITCH_ENDED "ended"

/* Settings that importers derive from the capture's clock (see sink_clock). */
#define SETTING_ORIGIN "capture.origin_ns"
#define SETTING_END "capture.end_ns"
/* Present if no event has a time, so that the lack of an origin does no harm. */
#define SETTING_NO_TIMELINE "capture.no_timeline"
/* In an export of several inputs: the input of this setting's scope, and of those up to the next such. */
#define SETTING_SOURCE "capture.source"

/* Each takes CUPTI's number, unless it says otherwise, and gives "Unknown" for one it doesn't know. */

/* 11 to 13 are unified-memory migrations: to the device, to the host, and between devices. */
const char *label_copy_direction(int64_t number);
/* Counts from 0 for pageable memory, as Nsight Systems does: CUPTI's number less one. */
const char *label_memory_kind(int64_t number);
enum { MEMORY_KIND_COUNT = 7 };
const char *label_sync_type(int64_t number);
const char *label_stream_type(int64_t number);
const char *label_migration_cause(int64_t number);
const char *label_fault_access(int64_t number);
const char *label_openacc_event(int64_t number);
/* These take Nsight Systems' numbers: an event class, and a memory operation type. */
const char *label_graph_operation(int64_t number);
const char *label_memory_operation(int64_t number);

enum { UUID_BYTES = 16, UUID_TEXT_BYTES = 37 };

/* Spells a UUID into `text`, and returns it; NULL for one of all zeros. */
const char *label_uuid(const void *bytes, char text[UUID_TEXT_BYTES]);

#endif
