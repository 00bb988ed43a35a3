/* libiberty's demangler trusts its input. A short name can make it overflow the stack, write without end, or
 * work for years before it writes anything, so each of the three has a limit here. */
#include "engine/base/text.h"
#include "engine/names/names.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#ifndef sigev_notify_thread_id /* older glibc lacks the name */
#define sigev_notify_thread_id _sigev_un._tid
#endif

enum {
    MAX_MANGLED_BYTES = 16 * 1024,
    MAX_DEMANGLED_BYTES = 1024 * 1024,
    MAX_TEMPLATE_COPIES = 64 * 1024, /* at up to 64 bytes of stack each */
    MAX_PROCESSOR_NS = 100000000,    /* a real name takes microseconds */
};

/* Leaving by a jump is safe, because the callback interface allocates only on the stack. */
static _Thread_local sigjmp_buf give_up;
static _Thread_local volatile sig_atomic_t is_in_demangler;

static void on_time_limit(int number)
{
    (void)number;
    if (is_in_demangler)
        siglongjmp(give_up, 1);
}

static void collect(const char *text, size_t size, void *context)
{
    struct buffer *out = context;
    is_in_demangler = false;
    buffer_add(out, text, size);
    if (out->size > MAX_DEMANGLED_BYTES)
        siglongjmp(give_up, 1);
    is_in_demangler = true;
}

/* The demangler makes room to copy every template for every reference to a template's parameter. */
static bool fits_the_stack(const char *mangled)
{
    size_t size = 0, templates = 0, references = 0;
    for (const char *at = mangled; *at; at++, size++) {
        templates += *at == 'I';
        references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
    }
    return size <= MAX_MANGLED_BYTES && templates * references <= MAX_TEMPLATE_COPIES;
}

/* It repeats, since a signal that arrives in `collect` is ignored. */
static bool start_timer(timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN};
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = on_time_limit, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, timer) != 0)
        return false;
    timer_settime(*timer, 0, &(struct itimerspec){{0, MAX_PROCESSOR_NS / 10}, {0, MAX_PROCESSOR_NS}}, NULL);
    return true;
}

static bool demangle(const char *mangled, struct buffer *out)
{
    if (sigsetjmp(give_up, false))
        return false;
    is_in_demangler = true;
    return cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, collect, out);
}

bool name_demangle(const char *mangled, struct buffer *out)
{
    out->size = 0;
    if (!starts_with(mangled, "_Z") || !fits_the_stack(mangled))
        return false;
    timer_t timer;
    bool is_timed = start_timer(&timer), ok = demangle(mangled, out);
    is_in_demangler = false;
    if (is_timed)
        timer_delete(timer);
    return ok;
}
