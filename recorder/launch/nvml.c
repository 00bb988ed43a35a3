#include "recorder/launch/nvml.h"

#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "recorder/launch/symbols.h"
#include "schema/events.h"

#include <ctype.h>
#include <string.h>

const char *const nvml_metric_names[NVML_METRIC_COUNT] = {
    [NVML_GPU_UTILIZATION] = "GPU Utilization [%]",
    [NVML_MEMORY_UTILIZATION] = "Memory Controller Utilization [%]",
    [NVML_MEMORY_USED] = "Memory Used [B]",
    [NVML_POWER] = "Power [mW]",
    [NVML_SM_CLOCK] = "SM Clock [MHz]",
    [NVML_MEMORY_CLOCK] = "Memory Clock [MHz]",
    [NVML_TEMPERATURE] = "Temperature [C]",
};

/* The part of NVML's binary interface that is used, so that building needs no nvml.h. Success is 0. */
enum { CLOCK_OF_SM = 1, CLOCK_OF_MEMORY = 2, SENSOR_ON_DIE = 0 };

struct utilization {
    unsigned gpu, memory;
};

struct memory_info {
    unsigned long long total, free, used;
};

static struct {
    int (*init)(void);
    const char *(*error_string)(int result);
    int (*driver_version)(char *text, unsigned size);
    int (*count)(unsigned *count);
    int (*handle)(unsigned index, void **gpu);
    int (*name)(void *gpu, char *text, unsigned size);
    int (*uuid)(void *gpu, char *text, unsigned size);
    int (*utilization)(void *gpu, struct utilization *rates);
    int (*memory)(void *gpu, struct memory_info *bytes);
    int (*power)(void *gpu, unsigned *milliwatts);
    int (*clock)(void *gpu, int which, unsigned *megahertz);
    int (*temperature)(void *gpu, int sensor, unsigned *celsius);
} api;

static const struct symbol symbols[] = {
    {"nvmlInit_v2", &api.init},
    {"nvmlErrorString", &api.error_string},
    {"nvmlSystemGetDriverVersion", &api.driver_version},
    {"nvmlDeviceGetCount_v2", &api.count},
    {"nvmlDeviceGetHandleByIndex_v2", &api.handle},
    {"nvmlDeviceGetName", &api.name},
    {"nvmlDeviceGetUUID", &api.uuid},
    {"nvmlDeviceGetUtilizationRates", &api.utilization},
    {"nvmlDeviceGetMemoryInfo", &api.memory},
    {"nvmlDeviceGetPowerUsage", &api.power},
    {"nvmlDeviceGetClockInfo", &api.clock},
    {"nvmlDeviceGetTemperature", &api.temperature},
};

static void describe(struct nvml_gpu *gpu)
{
    if (api.name(gpu->handle, gpu->name, sizeof gpu->name - 1) != 0)
        *gpu->name = '\0';
    char uuid[sizeof gpu->uuid] = "";
    if (api.uuid(gpu->handle, uuid, sizeof uuid - 1) != 0)
        return;
    const char *from = uuid + (starts_with(uuid, "GPU-") ? 4 : 0);
    for (char *to = gpu->uuid; *from; from++)
        *to++ = (char)tolower((unsigned char)*from);
}

bool nvml_open(struct nvml_machine *machine, struct error *err)
{
    *machine = (struct nvml_machine){0};
    if (!symbols_load("libnvidia-ml.so.1", symbols, COUNT_OF(symbols), err))
        return false;
    unsigned count = 0;
    int result = api.init();
    if (result != 0 || (result = api.count(&count)) != 0)
        return error_set(err, "NVML would not start: %s (%d)", api.error_string(result), result);
    if (api.driver_version(machine->driver, sizeof machine->driver - 1) != 0)
        *machine->driver = '\0';
    for (unsigned index = 0; index < count && index < NVML_MAX_GPUS; index++) {
        struct nvml_gpu gpu = {.index = index};
        if (api.handle(index, &gpu.handle) == 0) {
            describe(&gpu);
            machine->gpus[machine->gpu_count++] = gpu;
        }
    }
    return true;
}

void nvml_sample(const struct nvml_gpu *gpu, int64_t values[NVML_METRIC_COUNT])
{
    for (int metric = 0; metric < NVML_METRIC_COUNT; metric++)
        values[metric] = VALUE_NULL;
    struct utilization rates;
    struct memory_info bytes;
    unsigned value;
    if (api.utilization(gpu->handle, &rates) == 0) {
        values[NVML_GPU_UTILIZATION] = rates.gpu;
        values[NVML_MEMORY_UTILIZATION] = rates.memory;
    }
    if (api.memory(gpu->handle, &bytes) == 0 && bytes.used <= INT64_MAX)
        values[NVML_MEMORY_USED] = (int64_t)bytes.used;
    if (api.power(gpu->handle, &value) == 0)
        values[NVML_POWER] = value;
    if (api.clock(gpu->handle, CLOCK_OF_SM, &value) == 0)
        values[NVML_SM_CLOCK] = value;
    if (api.clock(gpu->handle, CLOCK_OF_MEMORY, &value) == 0)
        values[NVML_MEMORY_CLOCK] = value;
    if (api.temperature(gpu->handle, SENSOR_ON_DIE, &value) == 0)
        values[NVML_TEMPERATURE] = value;
}
