#include "recorder/inject/cupti_chatter.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

/* Patterns for a name up to its first suffix, such as _v3020 or _ptsz. See docs/reference/recording.md. */
static const char *const chatter[] = {
    "__cuda*CallConfiguration",
    "cudaDeviceGetAttribute",
    "cudaDeviceGetStreamPriorityRange",
    "cudaDriverGetVersion",
    "cudaFuncGetAttributes",
    "cudaFuncSetAttribute",
    "cudaGetDevice",
    "cudaGetDeviceCount",
    "cudaGetError*",
    "cudaGetLastError",
    "cudaOccupancy*",
    "cudaPeekAtLastError",
    "cudaPointerGetAttributes",
    "cudaRuntimeGetVersion",
    "cudaSetDevice",
    "cudaStreamGetFlags",
    "cudaStreamGetId",
    "cudaStreamGetPriority",
    "cuCtxGet*",
    "cuCtxPopCurrent",
    "cuCtxPushCurrent",
    "cuCtxSetCurrent",
    "cuDeviceGet*",
    "cuDevicePrimaryCtxGetState",
    "cuDriverGetVersion",
    "cuFuncGet*",
    "cuFuncSetAttribute",
    "cuGetError*",
    "cuGetProcAddress",
    "cuKernelGetAttribute",
    "cuKernelGetName",
    "cuKernelSetAttribute",
    "cuOccupancy*",
    "cuPointerGetAttribute*",
    "cuStreamGetCtx",
    "cuStreamGetFlags",
    "cuStreamGetId",
    "cuStreamGetPriority",
};

bool cupti_is_chatter(const char *name)
{
    char stem[128];
    size_t lead = strspn(name, "_");
    snprintf(stem, sizeof stem, "%.*s", (int)(lead + strcspn(name + lead, "_")), name);
    for (size_t i = 0; i < sizeof chatter / sizeof *chatter; i++)
        if (fnmatch(chatter[i], stem, 0) == 0)
            return true;
    return false;
}
