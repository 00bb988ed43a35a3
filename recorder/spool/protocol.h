/* How a launcher, or a user, tells the recorder what to do. docs/reference/recording.md is the manual. */
#ifndef GPUAN_RECORDER_PROTOCOL_H
#define GPUAN_RECORDER_PROTOCOL_H

#define RECORDER_LIBRARY "libgpuan_recorder.so"
/* Beside it, for LD_PRELOAD. */
#define OSRT_LIBRARY "libgpuan_osrt.so"
#define MPI_LIBRARY "libgpuan_mpi.so"

/* Set to the recorder's path, these make the CUDA driver and NVTX load it. */
#define ENV_CUDA_INJECTION "CUDA_INJECTION64_PATH"
#define ENV_NVTX_INJECTION "NVTX_INJECTION64_PATH"

/* The capture's path; "report.qdz" by default. Each process writes PATH.parts/HOST.PID.WRITER.qdz, where
 * WRITER is 16 hex digits, and makes that folder if need be. */
#define ENV_OUTPUT "GPUAN_OUTPUT"
/* A list of cuda, nvtx, osrt, mpi, all-apis, memory, um-cpu and um-gpu, with commas; "cuda,nvtx" by default.
 */
#define ENV_TRACE "GPUAN_TRACE"
/* Nanoseconds that an OS call must last to be recorded; DEFAULT_OSRT_THRESHOLD_NS by default. */
#define ENV_OSRT_THRESHOLD "GPUAN_OSRT_THRESHOLD"
/* openmpi or mpich: what to take an MPI library for, if it is not recognised. */
#define ENV_MPI_IMPL "GPUAN_MPI_IMPL"
/* node (the default) or graph. */
#define ENV_GRAPH_TRACE "GPUAN_GRAPH_TRACE"
/* Nanoseconds since 1970 that times count from; by default, when the recorder starts. */
#define ENV_ORIGIN "GPUAN_ORIGIN_NS"
/* Seconds from the origin before recording, and seconds to record for. RECORDER_SETTLE_MS after the
 * duration, each process writes what it has and closes its part, though it runs on. */
#define ENV_DELAY "GPUAN_DELAY"
#define ENV_DURATION "GPUAN_DURATION"
/* cudaProfilerApi or nvtx: each process records only within its own capture ranges. */
#define ENV_CAPTURE_RANGE "GPUAN_CAPTURE_RANGE"
/* For nvtx: RANGE (in the default domain), RANGE@DOMAIN or RANGE@*. */
#define ENV_NVTX_CAPTURE "GPUAN_NVTX_CAPTURE"
/* repeat (the default: every range), repeat:N, stop (the first only) or none (from the first on). */
#define ENV_CAPTURE_RANGE_END "GPUAN_CAPTURE_RANGE_END"
/* The libcupti to load, unless the program has one already. */
#define ENV_CUPTI "GPUAN_CUPTI"
/* Set by a launcher alone: see keeper.h. */
#define ENV_KEEPER "GPUAN_KEEPER"

enum {
    RECORDER_FLUSH_MS = 200, /* how often a part is brought up to date */
    RECORDER_SETTLE_MS = 500,
    KEEPER_ADDRESS_BYTES = 64,
    DEFAULT_OSRT_THRESHOLD_NS = 1000,
};

/* An empty file, in the folder of parts, that tells the launcher that a recorder could not start. */
#define UNSTARTED_MARK "unstarted"

#endif
