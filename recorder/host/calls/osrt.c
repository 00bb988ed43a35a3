/* libgpuan_osrt.so, which stands between a program and the functions of osrt_functions.h. */
#include "recorder/host/calls/osrt_functions.h"
#include "recorder/host/calls/tracer.h"

#include <dlfcn.h>
#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <sys/socket.h>

#define PARAMETERS word a, word b, word c, word d, word e, word f
#define ARGUMENTS a, b, c, d, e, f

typedef word function_type(PARAMETERS);

enum byte_rule {
    BYTES_NONE,
    BYTES_RESULT,
    BYTES_ITEMS,         /* the result counts items, whose size is the second argument */
    BYTES_CHECKED_ITEMS, /* or the third */
    BYTES_MESSAGES,      /* it counts the messages in the second argument */
    BYTES_TEXT_READ,
    BYTES_TEXT_WRITTEN,
    BYTES_CHARACTER,
};

struct function {
    function_type *_Atomic next;
    const char *symbol;
    struct call_name name;
    enum byte_rule bytes;
};

#define DESCRIBE(exported, shown, rule)            \
    static struct function function_##exported = { \
        .symbol = #exported, .name = {#shown}, .bytes = BYTES_##rule};
#define DESCRIBE_MOVING(name, rule) DESCRIBE(name, name, rule)
#define DESCRIBE_LATER(name, rule, minor) DESCRIBE(name, name, rule)
#define DESCRIBE_PLAIN(name) DESCRIBE(name, name, NONE)
PLAIN_FUNCTIONS(DESCRIBE_PLAIN)
LOCKING_FUNCTIONS(DESCRIBE_PLAIN)
SOLITARY_FUNCTIONS(DESCRIBE_PLAIN)
MOVING_FUNCTIONS(DESCRIBE_MOVING)
SUBSTITUTES(DESCRIBE)
LATER_FUNCTIONS(DESCRIBE_LATER)

static struct code_span recorder_code;

/* On x86-64, dlsym may find the condition variables from before glibc 2.3.2, which have another layout.
 * In glibc 2.33, it does not find __xstat and its kin. */
__attribute__((noinline)) static function_type *resolve(struct function *function)
{
    static const char *const first_versions[] = {"GLIBC_2.2.5", "GLIBC_2.4", "GLIBC_2.17"};
    int saved_errno = errno;
    void *found = NULL;
#ifdef __x86_64__
    if (strstr(function->symbol, "_cond_") && !strstr(function->symbol, "clock"))
        found = dlvsym(RTLD_NEXT, function->symbol, "GLIBC_2.3.2");
#endif
    found = found ? found : dlsym(RTLD_NEXT, function->symbol);
    for (size_t i = 0; !found && i < sizeof first_versions / sizeof *first_versions; i++)
        found = dlvsym(RTLD_NEXT, function->symbol, first_versions[i]);
    if (!found)
        dlerror(); /* the program must not find the failure */
    function->next = (function_type *)found;
    errno = saved_errno;
    return function->next;
}

/* Other libraries' constructors can call before this one's has run. */
static inline function_type *next_of(struct function *function)
{
    function_type *next = atomic_load_explicit(&function->next, memory_order_relaxed);
    return next ? next : resolve(function);
}

static int64_t bytes_in_messages(word messages, int count)
{
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += ((const struct mmsghdr *)messages)[i].msg_len;
    return count < 0 ? VALUE_NULL : bytes;
}

/* Unknown for a call that failed. */
static int64_t bytes_moved(enum byte_rule rule, word result, word first, word second, word third)
{
    switch (rule) {
    case BYTES_NONE:
        break;
    case BYTES_RESULT:
        return result < 0 ? VALUE_NULL : result;
    case BYTES_ITEMS:
        return result * second;
    case BYTES_CHECKED_ITEMS:
        return result * third;
    case BYTES_MESSAGES:
        return bytes_in_messages(second, (int)result);
    case BYTES_TEXT_READ:
        return result ? (int64_t)strlen((const char *)result) : VALUE_NULL;
    case BYTES_TEXT_WRITTEN:
        return (int)result < 0 ? VALUE_NULL : (int64_t)strlen((const char *)first);
    case BYTES_CHARACTER:
        return (int)result < 0 ? VALUE_NULL : 1;
    }
    return VALUE_NULL;
}

/* No lock is held and nothing needs undoing during the real call, so it may be cancelled, or left by longjmp.
 */
static word trace(PARAMETERS, struct function *function, const void *caller)
{
    function_type *next = next_of(function);
    struct recording *recording =
        (uintptr_t)caller - recorder_code.start < recorder_code.size ? NULL : tracer_enter();
    int64_t start_ns = recording ? tracer_now(recording) : 0;
    if (!recording || !windows_include_now(&recording->windows, start_ns))
        return next(ARGUMENTS);
    tracer_show(&function->name, start_ns, NULL);
    word result = next(ARGUMENTS);
    if (tracer_recording() != recording) /* it forked, and this is the child */
        return result;
    int64_t duration_ns = tracer_time_since(recording, start_ns);
    tracer_hide();
    if (duration_ns >= recording->config->osrt_threshold_ns) {
        struct call_note call;
        call.note = tracer.blank.note;
        call.note.start_ns = start_ns;
        call.note.duration_ns = duration_ns;
        call.note.tid = tracer_thread.tid;
        call.name = function->name;
        call.bytes = bytes_moved(function->bytes, result, a, b, c);
        call.is_unfinished = false;
        gpuan_calls_add(&tracer_thread, &call, OS_CALL_NOTE_BYTES);
    }
    return result;
}

static inline bool try_to_take(struct function *attempt, word lock)
{
    return (int)next_of(attempt)(lock, 0, 0, 0, 0, 0) == 0;
}

/* Each takes its lock, if that needs no wait and is all that the function itself would have done. */

/* Trying a robust mutex can change its state and still fail. */
static inline bool took_pthread_mutex_lock(word mutex)
{
    enum { ROBUST_KIND = 16 };
    return !(((const pthread_mutex_t *)mutex)->__data.__kind & ROBUST_KIND) &&
           try_to_take(&function_pthread_mutex_trylock, mutex);
}

static inline bool took_pthread_rwlock_rdlock(word lock)
{
    return try_to_take(&function_pthread_rwlock_tryrdlock, lock);
}

static inline bool took_pthread_rwlock_wrlock(word lock)
{
    return try_to_take(&function_pthread_rwlock_trywrlock, lock);
}

static inline bool took_sem_wait(word semaphore)
{
    pthread_testcancel();
    int saved_errno = errno;
    bool has_taken = sem_trywait((sem_t *)semaphore) == 0;
    errno = saved_errno;
    return has_taken;
}

static word call_alone(PARAMETERS, struct function *function)
{
    struct recording *recording = tracer_recording();
    unsigned suspended = recording ? gpuan_calls_suspend_workers(recording) : 0;
    word result = next_of(function)(ARGUMENTS);
    if (suspended)
        gpuan_calls_resume_workers(recording, suspended);
    return result;
}

#define EXPORT(symbol, expression)                              \
    EXPORTED word export_##symbol(PARAMETERS) __asm__(#symbol); \
    word export_##symbol(PARAMETERS)                            \
    {                                                           \
        return expression;                                      \
    }
#define TRACED(symbol) trace(ARGUMENTS, &function_##symbol, __builtin_return_address(0))
#define EXPORT_PLAIN(symbol) EXPORT(symbol, TRACED(symbol))
#define EXPORT_MOVING(symbol, ...) EXPORT_PLAIN(symbol)
#define EXPORT_LOCKING(symbol) EXPORT(symbol, took_##symbol(a) ? 0 : TRACED(symbol))
#define EXPORT_SOLITARY(symbol) EXPORT(symbol, call_alone(ARGUMENTS, &function_##symbol))
#define EXPORT_LATER(symbol, rule, minor)            \
    EXPORT(later_##symbol##_##minor, TRACED(symbol)) \
    __asm__(".symver later_" #symbol "_" #minor ", " #symbol "@GLIBC_2." #minor);
PLAIN_FUNCTIONS(EXPORT_PLAIN)
MOVING_FUNCTIONS(EXPORT_MOVING)
SUBSTITUTES(EXPORT_MOVING)
LOCKING_FUNCTIONS(EXPORT_LOCKING)
SOLITARY_FUNCTIONS(EXPORT_SOLITARY)
LATER_FUNCTIONS(EXPORT_LATER)
CLOCK_FUNCTIONS(EXPORT_LATER, 34)

#define LIST_PLAIN(symbol) &function_##symbol,
#define LIST_MOVING(symbol, ...) &function_##symbol,

/* What needs malloc or a lock happens now and after each fork, as calls come where neither is safe. */
__attribute__((constructor)) static void start(void)
{
    static struct function *const functions[] = {
        PLAIN_FUNCTIONS(LIST_PLAIN) LOCKING_FUNCTIONS(LIST_PLAIN) SOLITARY_FUNCTIONS(LIST_PLAIN)
            MOVING_FUNCTIONS(LIST_MOVING) SUBSTITUTES(LIST_MOVING) LATER_FUNCTIONS(LIST_MOVING)};
    int saved_errno = errno;
    for (size_t i = 0; i < sizeof functions / sizeof(struct function *); i++)
        next_of(functions[i]);
    if (gpuan_calls_config()->osrt) {
        recorder_code = gpuan_calls_own_code();
        tracer_prepare(NOTE_OS_CALL);
        tracer_start();
        pthread_atfork(NULL, NULL, tracer_start);
    }
    errno = saved_errno;
}
