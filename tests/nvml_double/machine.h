/* The simulated machine that both stand-ins describe. See docs/development/recorder-testing.md. */
#ifndef GPUAN_NVML_DOUBLE_MACHINE_H
#define GPUAN_NVML_DOUBLE_MACHINE_H

#include <stddef.h>

const char *machine_setting(const char *variable, const char *otherwise);
unsigned machine_gpu_count(void);
void machine_gpu_name(unsigned index, char *name, size_t size);
/* The result that GPU_DOUBLE_FAIL gives the function, or 0; or else it hangs or crashes here. */
int machine_fault(const char *function);

#endif
