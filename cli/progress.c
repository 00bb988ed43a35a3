#include "cli/progress.h"

#include "cli/console.h"
#include "engine/base/activity.h"
#include "engine/base/background.h"
#include "engine/io/whole_file.h"
#include "engine/output/safe_text.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_SECONDS = 1, TICK_NS = 100000000 };
enum { TEXT_BYTES = 400, WORDS_BYTES = TEXT_BYTES + 20, ESCAPE_BYTES = 8 /* more than any byte becomes */ };

static atomic_bool is_silent, is_shown, has_ticker;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* of the screen, and of `state` */
static struct {
    const char *work;        /* or NULL */
    char import[TEXT_BYTES]; /* empty if there is none */
    double fraction;         /* of the import */
    double began, last_output;
    int hidden;
    bool is_mid_line; /* the cursor follows output that has yet to end its line */
} state;

static double seconds_now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
}

static void put(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        is_silent = true;
}

static void erase(void)
{
    if (atomic_exchange(&is_shown, false))
        put("\r\033[K");
}

static bool is_busy(void)
{
    return state.work || *state.import;
}

static bool is_due(double now)
{
    if (is_silent || !is_busy() || state.hidden || state.is_mid_line || now < state.began + DELAY_SECONDS ||
        now < state.last_output + DELAY_SECONDS)
        return false;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

static void describe_work(char words[WORDS_BYTES])
{
    struct activity now = activity_now();
    char report[ACTIVITY_NAME_BYTES], rows[40] = "";
    activity_report(report);
    if (now.rows)
        snprintf(rows, sizeof rows, " on %zu rows", now.rows);
    snprintf(words, WORDS_BYTES, "%s%s%s%s%s%s", state.work, *state.work ? ": " : "", report,
             *report ? ": " : "", now.doing ? now.doing : "working", rows);
}

/* It allocates nothing, so that it is no part of any count of memory or of allocations. */
static void draw(double now)
{
    static const char start[] = "gpuan: ";
    char words[WORDS_BYTES], ending[40], printable[WORDS_BYTES * ESCAPE_BYTES], line[sizeof printable + 80];
    if (*state.import) {
        snprintf(words, sizeof words, "importing %s", state.import);
        snprintf(ending, sizeof ending, " %3.0f%%", state.fraction * 100);
    } else {
        describe_work(words);
        snprintf(ending, sizeof ending, " (%d s)", (int)(now - state.began));
    }
    struct buffer shown = {.data = printable, .capacity = sizeof printable};
    text_add_printable(&shown, words, strlen(words));
    size_t width = console_width(STDERR_FILENO), fixed = sizeof start + strlen(ending);
    if (width <= fixed) /* a line that wraps cannot be erased */
        return;
    snprintf(line, sizeof line, "\r%s%.*s%s\033[K", start,
             (int)text_fit(printable, shown.size, width - fixed), printable, ending);
    is_shown = true;
    put(line);
}

static void *tick(void *unused)
{
    while (!is_silent) {
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        pthread_mutex_lock(&lock);
        double now = seconds_now();
        if (is_due(now))
            draw(now);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void hide(int levels, bool is_mid_line)
{
    pthread_mutex_lock(&lock);
    erase();
    state.hidden += levels;
    state.is_mid_line = is_mid_line;
    state.last_output = seconds_now();
    pthread_mutex_unlock(&lock);
}

void progress_hide(void)
{
    if (has_ticker)
        hide(1, false);
}

void progress_allow(void)
{
    if (has_ticker)
        hide(-1, false);
}

/* Whatever reads standard output through a pipe may print on the same terminal at any later time. */
static void watch_write(int fd, bool is_done, char last_byte)
{
    struct stat target, output;
    if (!has_ticker || fstat(fd, &target) != 0 || S_ISREG(target.st_mode))
        return;
    if (isatty(fd)) {
        hide(is_done ? -1 : 1, last_byte != '\n');
    } else if (!S_ISCHR(target.st_mode) && fstat(STDOUT_FILENO, &output) == 0 &&
               output.st_dev == target.st_dev && output.st_ino == target.st_ino) {
        is_silent = true;
        hide(0, false);
    }
}

/* The thread is not copied, and the line is the parent's. */
static void leave_to_parent(void)
{
    is_silent = true;
    is_shown = has_ticker = false;
}

/* Whether there is a line to keep up. */
static bool start_ticker(void)
{
    if (has_ticker || is_silent)
        return has_ticker;
    if (isatty(STDERR_FILENO)) {
        pthread_atfork(NULL, NULL, leave_to_parent);
        has_ticker = background_start(tick);
    }
    if (has_ticker)
        write_all_watch(watch_write);
    is_silent = !has_ticker;
    return has_ticker;
}

static void set_state(const char *work, const char *import, double fraction)
{
    pthread_mutex_lock(&lock);
    if (!is_busy())
        state.began = seconds_now();
    state.work = work;
    snprintf(state.import, sizeof state.import, "%s", import);
    state.fraction = fraction;
    if (!is_busy())
        erase();
    pthread_mutex_unlock(&lock);
}

void progress_silence(void)
{
    is_silent = true;
}

void progress_begin(const char *work)
{
    if (start_ticker())
        set_state(work, "", 0);
}

void progress_end(void)
{
    if (has_ticker)
        set_state(NULL, "", 0);
}

void progress_import(void *unused, const char *what, double fraction)
{
    (void)unused;
    if (start_ticker())
        set_state(state.work, fraction < 0 ? "" : what, fraction);
}

/* Without the lock, which the interrupted code may hold. */
void progress_erase_for_good(void)
{
    is_silent = true;
    erase();
}
