/* The recorder's library, and a trial of it: one kernel is launched, recorded and read back. */
#include "engine/captures/capture.h"
#include "recorder/launch/checks/checkup.h"
#include "recorder/launch/checks/cuda_driver.h"
#include "recorder/launch/environment.h"
#include "recorder/launch/isolation.h"
#include "recorder/launch/recorder_path.h"
#include "recorder/launch/symbols.h"
#include "recorder/spool/clock.h"
#include "recorder/spool/protocol.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SUBJECT "Test kernel"
#define KERNEL_NAME "gpuan_status"
#define ASK_DOCTOR "fix what is marked above; or record a program, and run gpuan doctor on the capture"

enum { KERNEL_THREADS = 32, OPEN_FOLDERS = 8 };

/* The driver compiles this for whichever GPU it has. */
static const char kernel_ptx[] = ".version 6.0\n"
                                 ".target sm_50\n"
                                 ".address_size 64\n"
                                 ".visible .entry " KERNEL_NAME "()\n"
                                 "{\n"
                                 "    ret;\n"
                                 "}\n";

struct trial {
    struct recorder_setup setup;
    const char *cupti;
    bool succeeded;
    struct error err;
};

static void load_recorder(void *state)
{
    struct trial *trial = state;
    static const struct symbol entries[] = {{"InitializeInjection", NULL},
                                            {"InitializeInjectionNvtx2", NULL}};
    trial->succeeded = symbols_load(trial->setup.library, entries, COUNT_OF(entries), &trial->err) != NULL;
}

void check_recorder(struct checkup *checkup)
{
    struct trial trial = {0};
    const char *path = trial.setup.library = recorder_path_find(checkup->pool, &trial.err);
    const char *failure =
        path ? isolation_run(load_recorder, &trial, sizeof trial, checkup->timeout_seconds, checkup->pool)
             : NULL;
    if (failure)
        trial.succeeded = error_set(&trial.err, "%s %s", path, failure);
    checkup->recorder = trial.succeeded ? path : NULL;
    if (trial.succeeded)
        checkup_add(checkup, VERDICT_OK, "Recorder", NULL, "%s", path);
    else
        checkup_add(checkup, VERDICT_OBSTACLE, "Recorder",
                    path ? "use the " RECORDER_LIBRARY " that was built with this gpuan" : NULL, "%s",
                    trial.err.message);
}

static bool launch_kernel(struct error *err)
{
    struct cuda_driver cuda;
    int device;
    void *context, *module, *kernel;
    return cuda_driver_load(&cuda, err) && CUDA_CALL(&cuda, err, cuInit, 0) &&
           CUDA_CALL(&cuda, err, cuDeviceGet, &device, 0) &&
           CUDA_CALL(&cuda, err, cuDevicePrimaryCtxRetain, &context, device) &&
           CUDA_CALL(&cuda, err, cuCtxSetCurrent, context) &&
           CUDA_CALL(&cuda, err, cuModuleLoadData, &module, kernel_ptx) &&
           CUDA_CALL(&cuda, err, cuModuleGetFunction, &kernel, module, KERNEL_NAME) &&
           CUDA_CALL(&cuda, err, cuLaunchKernel, kernel, 1, 1, 1, KERNEL_THREADS, 1, 1, 0, NULL, NULL,
                     NULL) &&
           cuda_driver_check(&cuda, "cuCtxSynchronize", cuda.cuCtxSynchronize(), err);
}

static void launch_under_recorder(void *state)
{
    struct trial *trial = state;
    static struct pool pool;
    if (trial->cupti)
        setenv(ENV_CUPTI, trial->cupti, true);
    const struct profile_request request = {.inherit_environment = true, .trace_cuda = true};
    struct string_list environment = environment_build(&request, &trial->setup, &pool);
    string_list_add(&environment, NULL, &pool);
    environ = (char **)environment.items;
    trial->succeeded = launch_kernel(&trial->err);
    exit(0); /* the recorder's last flush is in an exit handler */
}

static bool load_view(struct store *store, int view, const char *const *names, struct column **columns,
                      struct error *err)
{
    const struct frame *frame = store_view(store, view, err);
    return frame && frame_load_all(frame, names, columns, err);
}

static const char *text_at(struct store *store, struct column *column, size_t row)
{
    const char *text = dictionary_text(store_texts(store), column_at(column, (int64_t)row));
    return text ? text : "";
}

static bool add_stored_messages(struct checkup *checkup, struct store *store, struct error *err)
{
    struct column *columns[2];
    if (!load_view(store, EVENT_DIAGNOSTIC, NAMES("severity", "message"), columns, err))
        return false;
    for (size_t row = 0; row < columns[0]->rows; row++) {
        const char *severity = text_at(store, columns[0], row);
        if (strcmp(severity, "info") != 0)
            checkup_add(checkup, strcmp(severity, "error") == 0 ? VERDICT_OBSTACLE : VERDICT_WARNING, SUBJECT,
                        "gpuan doctor explains this message in a capture of your own", "stored %s: %s",
                        severity, text_at(store, columns[1], row));
    }
    return true;
}

/* `duration_ns` is left alone if the kernel is not there. */
static bool read_back(struct checkup *checkup, const char *path, int64_t *duration_ns, struct error *err)
{
    struct capture capture;
    struct column *columns[2];
    bool ok = capture_open(&capture, path, &(struct capture_options){.listener = checkup->listener}, err) &&
              load_view(capture.store, EVENT_KERNEL, NAMES("name", "duration_ns"), columns, err) &&
              add_stored_messages(checkup, capture.store, err);
    for (size_t row = 0; ok && row < columns[0]->rows; row++)
        if (strcmp(text_at(capture.store, columns[0], row), KERNEL_NAME) == 0)
            *duration_ns = column_at(columns[1], (int64_t)row);
    capture_close(&capture);
    return ok;
}

static void run_trial(struct checkup *checkup, const char *folder)
{
    struct trial trial = {.setup = {.library = checkup->recorder,
                                    .capture = pool_format(checkup->pool, "%s/status.qdz", folder),
                                    .origin_ns = clock_ns(CLOCK_REALTIME)},
                          .cupti = checkup->wheel_cupti};
    const char *failure =
        isolation_run(launch_under_recorder, &trial, sizeof trial, checkup->timeout_seconds, checkup->pool);
    struct error err;
    int64_t duration_ns = VALUE_NULL;
    bool was_read = read_back(checkup, trial.setup.capture, &duration_ns, &err);
    checkup->recorded_kernel = !failure && duration_ns != VALUE_NULL;
    if (checkup->recorded_kernel)
        checkup_add(checkup, VERDICT_OK, SUBJECT, NULL,
                    "recorded on CUDA device 0 and read back: it ran for %" PRId64 " ns%s", duration_ns,
                    trial.cupti ? ", traced by a wheel's libcupti" : "");
    else if (failure)
        checkup_add(checkup, VERDICT_OBSTACLE, SUBJECT,
                    "set " ENV_CUPTI " to another libcupti; on a slow machine, raise --timeout",
                    "its process %s under the recorder", failure);
    else if (!trial.succeeded)
        checkup_add(checkup, VERDICT_OBSTACLE, SUBJECT,
                    "see in nvidia-smi whether the GPU is full or held by another process; "
                    "CUDA_VISIBLE_DEVICES picks another",
                    "could not be run: %s", trial.err.message);
    else if (!was_read)
        checkup_add(checkup, VERDICT_OBSTACLE, SUBJECT,
                    "check that TMPDIR has room, and that this driver loads " ENV_CUDA_INJECTION,
                    "ran, but left no capture to read: %s", err.message);
    else
        checkup_add(checkup, VERDICT_OBSTACLE, SUBJECT, ASK_DOCTOR, "ran, but is not in the capture");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void check_test_kernel(struct checkup *checkup)
{
    if (!checkup->cuda_works || !checkup->recorder)
        return;
    const char *temporary = getenv("TMPDIR");
    temporary = temporary && *temporary ? temporary : "/tmp";
    char *folder = pool_format(checkup->pool, "%s/gpuan-status-XXXXXX", temporary);
    sigset_t held, before; /* until the folder is gone */
    sigemptyset(&held);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGHUP);
    sigprocmask(SIG_BLOCK, &held, &before);
    if (mkdtemp(folder)) {
        run_trial(checkup, folder);
        nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    } else {
        checkup_add(checkup, VERDICT_OBSTACLE, SUBJECT, "set TMPDIR to a folder that you may write in",
                    "%s: cannot make a folder: %s", temporary, strerror(errno));
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
}
