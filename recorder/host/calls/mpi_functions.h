/* The functions that libgpuan_mpi.so stands in for. docs/reference/recording.md lists them for users.
 *
 * Each is X(name, number of arguments, handler, form). A handler reads the arguments of the functions that
 * begin alike. The form is BLOCKING; STARTING, where the last argument gets a request; or SILENT, for a
 * function that is only watched. */
#ifndef GPUAN_RECORDER_HOST_CALLS_MPI_FUNCTIONS_H
#define GPUAN_RECORDER_HOST_CALLS_MPI_FUNCTIONS_H

/* clang-format off */

/* Those that MPI 4 also has with 64-bit counts, as NAME_c. */
#define MPI_COUNTING_FUNCTIONS(X) \
    X(Send, 6, send, BLOCKING) X(Isend, 7, send, STARTING) X(Send_init, 7, send, STARTING) \
    X(Bsend, 6, send, BLOCKING) X(Ibsend, 7, send, STARTING) X(Bsend_init, 7, send, STARTING) \
    X(Ssend, 6, send, BLOCKING) X(Issend, 7, send, STARTING) X(Ssend_init, 7, send, STARTING) \
    X(Rsend, 6, send, BLOCKING) X(Irsend, 7, send, STARTING) X(Rsend_init, 7, send, STARTING) \
    X(Recv, 7, recv, BLOCKING) X(Irecv, 7, send, STARTING) X(Recv_init, 7, send, STARTING) \
    X(Mrecv, 5, mrecv, BLOCKING) X(Imrecv, 5, imrecv, STARTING) \
    X(Sendrecv, 12, sendrecv, BLOCKING) X(Sendrecv_replace, 9, sendrecv_replace, BLOCKING) \
    X(Bcast, 5, bcast, BLOCKING) X(Ibcast, 6, bcast, STARTING) \
    X(Reduce, 7, reduce, BLOCKING) X(Ireduce, 8, reduce, STARTING) \
    X(Allreduce, 6, allreduce, BLOCKING) X(Iallreduce, 7, allreduce, STARTING) \
    X(Reduce_scatter_block, 6, allreduce, BLOCKING) X(Ireduce_scatter_block, 7, allreduce, STARTING) \
    X(Reduce_scatter, 6, reduce_scatter, BLOCKING) X(Ireduce_scatter, 7, reduce_scatter, STARTING) \
    X(Scan, 6, scan, BLOCKING) X(Iscan, 7, scan, STARTING) \
    X(Exscan, 6, exscan, BLOCKING) X(Iexscan, 7, exscan, STARTING) \
    X(Gather, 8, gather, BLOCKING) X(Igather, 9, gather, STARTING) \
    X(Gatherv, 9, gatherv, BLOCKING) X(Igatherv, 10, gatherv, STARTING) \
    X(Scatter, 8, scatter, BLOCKING) X(Iscatter, 9, scatter, STARTING) \
    X(Scatterv, 9, scatterv, BLOCKING) X(Iscatterv, 10, scatterv, STARTING) \
    X(Allgather, 7, alltoall, BLOCKING) X(Iallgather, 8, alltoall, STARTING) \
    X(Allgatherv, 8, allgatherv, BLOCKING) X(Iallgatherv, 9, allgatherv, STARTING) \
    X(Alltoall, 7, alltoall, BLOCKING) X(Ialltoall, 8, alltoall, STARTING) \
    X(Alltoallv, 9, alltoallv, BLOCKING) X(Ialltoallv, 10, alltoallv, STARTING) \
    X(Alltoallw, 9, alltoallw, BLOCKING) X(Ialltoallw, 10, alltoallw, STARTING)

#define MPI_TIMED(X, name, arity) X(name, arity, other, BLOCKING)
#define MPI_CREATING(X, name, arity) X(name, arity, creation, SILENT)

#define MPI_OTHER_FUNCTIONS(X) \
    X(Init, 2, init, BLOCKING) X(Init_thread, 4, init, BLOCKING) MPI_TIMED(X, Finalize, 0) \
    X(Barrier, 1, barrier, BLOCKING) X(Ibarrier, 2, barrier, STARTING) \
    X(Start, 1, wait, BLOCKING) X(Startall, 2, waitall, BLOCKING) \
    X(Wait, 2, wait, BLOCKING) X(Waitall, 3, waitall, BLOCKING) \
    X(Waitany, 4, waitany, BLOCKING) X(Waitsome, 5, waitsome, BLOCKING) \
    X(Test, 3, test, BLOCKING) X(Testall, 4, testall, BLOCKING) \
    X(Testany, 5, testany, BLOCKING) X(Testsome, 5, testsome, BLOCKING) \
    X(Probe, 4, probe, BLOCKING) X(Mprobe, 5, mprobe, BLOCKING) X(Improbe, 6, improbe, SILENT) \
    MPI_CREATING(X, Comm_dup, 2) MPI_CREATING(X, Comm_dup_with_info, 3) MPI_CREATING(X, Comm_create, 3) \
    MPI_CREATING(X, Comm_create_group, 4) MPI_CREATING(X, Comm_split, 4) MPI_CREATING(X, Comm_split_type, 5) \
    MPI_CREATING(X, Cart_create, 6) MPI_CREATING(X, Cart_sub, 3) MPI_CREATING(X, Graph_create, 6) \
    MPI_CREATING(X, Dist_graph_create, 9) MPI_CREATING(X, Dist_graph_create_adjacent, 10) \
    MPI_CREATING(X, Intercomm_create, 6) MPI_CREATING(X, Intercomm_merge, 3) \
    MPI_TIMED(X, Reduce_local, 5) MPI_TIMED(X, Pack, 7) MPI_TIMED(X, Unpack, 7) \
    MPI_TIMED(X, Put, 8) MPI_TIMED(X, Rput, 9) MPI_TIMED(X, Get, 8) MPI_TIMED(X, Rget, 9) \
    MPI_TIMED(X, Accumulate, 9) MPI_TIMED(X, Raccumulate, 10) MPI_TIMED(X, Get_accumulate, 12) \
    MPI_TIMED(X, Rget_accumulate, 13) MPI_TIMED(X, Fetch_and_op, 7) MPI_TIMED(X, Compare_and_swap, 7) \
    MPI_TIMED(X, Win_create, 6) MPI_TIMED(X, Win_create_dynamic, 3) MPI_TIMED(X, Win_allocate, 6) \
    MPI_TIMED(X, Win_allocate_shared, 6) MPI_TIMED(X, Win_free, 1) MPI_TIMED(X, Win_fence, 2) \
    MPI_TIMED(X, Win_start, 3) MPI_TIMED(X, Win_complete, 1) MPI_TIMED(X, Win_post, 3) MPI_TIMED(X, Win_wait, 1) \
    MPI_TIMED(X, Win_lock, 4) MPI_TIMED(X, Win_unlock, 2) MPI_TIMED(X, Win_lock_all, 2) MPI_TIMED(X, Win_unlock_all, 1) \
    MPI_TIMED(X, Win_flush, 2) MPI_TIMED(X, Win_flush_all, 1) MPI_TIMED(X, Win_flush_local, 2) \
    MPI_TIMED(X, Win_flush_local_all, 1) MPI_TIMED(X, Win_sync, 1) \
    MPI_TIMED(X, File_open, 5) MPI_TIMED(X, File_close, 1) MPI_TIMED(X, File_delete, 2) MPI_TIMED(X, File_sync, 1) \
    MPI_TIMED(X, File_set_size, 2) MPI_TIMED(X, File_preallocate, 2) MPI_TIMED(X, File_set_view, 6) \
    MPI_TIMED(X, File_read, 5) MPI_TIMED(X, File_read_all, 5) MPI_TIMED(X, File_read_at, 6) \
    MPI_TIMED(X, File_read_at_all, 6) MPI_TIMED(X, File_read_shared, 5) MPI_TIMED(X, File_read_ordered, 5) \
    MPI_TIMED(X, File_write, 5) MPI_TIMED(X, File_write_all, 5) MPI_TIMED(X, File_write_at, 6) \
    MPI_TIMED(X, File_write_at_all, 6) MPI_TIMED(X, File_write_shared, 5) MPI_TIMED(X, File_write_ordered, 5) \
    MPI_TIMED(X, File_iread, 5) MPI_TIMED(X, File_iread_at, 6) MPI_TIMED(X, File_iwrite, 5) MPI_TIMED(X, File_iwrite_at, 6)

#define MPI_FUNCTIONS(X) MPI_COUNTING_FUNCTIONS(X) MPI_OTHER_FUNCTIONS(X)

/* EACH_n(F, none) is F(0), ..., F(n - 1); or `none` for 0. */
#define EACH_0(F, none) none
#define EACH_1(F, none) F(0)
#define EACH_2(F, none) EACH_1(F, none), F(1)
#define EACH_3(F, none) EACH_2(F, none), F(2)
#define EACH_4(F, none) EACH_3(F, none), F(3)
#define EACH_5(F, none) EACH_4(F, none), F(4)
#define EACH_6(F, none) EACH_5(F, none), F(5)
#define EACH_7(F, none) EACH_6(F, none), F(6)
#define EACH_8(F, none) EACH_7(F, none), F(7)
#define EACH_9(F, none) EACH_8(F, none), F(8)
#define EACH_10(F, none) EACH_9(F, none), F(9)
#define EACH_11(F, none) EACH_10(F, none), F(10)
#define EACH_12(F, none) EACH_11(F, none), F(11)
#define EACH_13(F, none) EACH_12(F, none), F(12)

/* clang-format on */

#define MPI_FUNCTION_NUMBER(name, ...) FUNCTION_##name,

enum mpi_function_number { MPI_FUNCTIONS(MPI_FUNCTION_NUMBER) FUNCTION_COUNT };
enum mpi_form { FORM_BLOCKING, FORM_STARTING, FORM_SILENT };
enum { MOST_ARGUMENTS = 13 };

#endif
