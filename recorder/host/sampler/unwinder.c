/* libdw sees the shared space of modules.h. So each word that it reads and that points into a module's
 * code is moved there, and each frame that it finds is moved back. */
#include "recorder/host/sampler/unwinder.h"

#include "engine/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__x86_64__)
/* For each of DWARF's registers, its place among a sample's. */
static const unsigned char sampled_register[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
enum {
    DWARF_REGISTERS = COUNT_OF(sampled_register),
    FRAME_POINTER = 6,
    STACK_POINTER = 7,
    PROGRAM_COUNTER = 8
};
#define SAMPLED_REGISTER(number) sampled_register[number]
#define ADDRESS_BITS UINT64_MAX
#else
enum { DWARF_REGISTERS = 32, FRAME_POINTER = 29, STACK_POINTER = 31, PROGRAM_COUNTER = 32 };
#define SAMPLED_REGISTER(number) (number)
#define ADDRESS_BITS ((UINT64_C(1) << 48) - 1) /* a return address may be signed above these */
#endif

enum { REMEMBERED_MOVES = 64, POPPED_BYTES = 64, ENTRY_CODE_BYTES = 64 };

/* Python 3.12 and 3.13 call each function through generated code that has no unwinding tables and sets no
 * frame pointer: sub $8, %rsp; call; add $8, %rsp; ret. Return addresses in it are moved to this stand-in,
 * which is never run, and whose table describes such a frame. */
enum { TRAMPOLINE_BYTES = 11, BRANCH_MARK_BYTES = 4 };
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
        "python_trampoline: .cfi_startproc\n"
        ".cfi_def_cfa_offset 16\n"
        ".skip 128, 0xCC\n"
        ".cfi_endproc\n"
        ".popsection");
extern const char python_trampoline[] __attribute__((visibility("hidden")));
#define STAND_IN ((uintptr_t)python_trampoline)
#else
#define STAND_IN 0
#endif

struct unwinder {
    struct tasks *tasks;
    uint64_t stand_in; /* in the shared space; or 0 */

    struct task *task;
    struct thread_state state;
    struct call_chain *chain;
    struct {
        uint64_t from, to;
    } moves[REMEMBERED_MOVES]; /* the latest ones; finding one frame takes fewer */
    size_t move_count;
    uint64_t last_frame; /* in the shared space */
};

static bool is_trampoline(struct unwinder *unwinder, uint64_t address)
{
    struct dictionary *texts = unwinder->tasks->modules.texts;
    const struct region *function =
        perf_map_find(&unwinder->task->perf_map, address, unwinder->tasks->turn, texts);
    uint64_t size = function ? function->end - function->start : 0;
    return (size == TRAMPOLINE_BYTES || size == TRAMPOLINE_BYTES + BRANCH_MARK_BYTES) &&
           starts_with(dictionary_text(texts, function->name), "py::");
}

static uint64_t move(struct unwinder *unwinder, uint64_t word, bool is_from_stack)
{
    uint64_t address = word & ADDRESS_BITS;
    const struct region *region = regions_find(&unwinder->task->code, address);
    size_t slot = unwinder->move_count % REMEMBERED_MOVES;
    if (region && region->module)
        word = address + region->shift;
    else if (region && is_from_stack && unwinder->stand_in && is_trampoline(unwinder, address))
        word = unwinder->stand_in + 1 + slot;
    else
        return word;
    unwinder->moves[slot].from = address;
    unwinder->moves[slot].to = word;
    unwinder->move_count++;
    return word;
}

static uint64_t move_back(const struct unwinder *unwinder, uint64_t address)
{
    for (size_t age = 1; age <= REMEMBERED_MOVES && age <= unwinder->move_count; age++) {
        size_t slot = (unwinder->move_count - age) % REMEMBERED_MOVES;
        if (unwinder->moves[slot].to == address)
            return unwinder->moves[slot].from;
    }
    return address;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)dwfl;
    struct unwinder *unwinder = context;
    const struct thread_state *state = &unwinder->state;
    uint64_t top = state->registers[STACK_POINTER];
    /* In an epilogue, the tables still place registers in slots that were popped, and so not copied. The
     * one that callers need is the frame pointer, which has its old value again. */
    if (address < top && top - address <= POPPED_BYTES) {
        *word = state->registers[FRAME_POINTER];
        return true;
    }
    if (address < top || state->stack_size < sizeof *word || address - top > state->stack_size - sizeof *word)
        return false;
    memcpy(word, (const char *)state->stack + (address - top), sizeof *word);
    *word = move(unwinder, *word, true);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    struct unwinder *unwinder = context;
    const uint64_t *sampled = unwinder->state.registers;
    Dwarf_Word registers[DWARF_REGISTERS];
    for (size_t i = 0; i < DWARF_REGISTERS; i++)
        registers[i] = move(unwinder, sampled[SAMPLED_REGISTER(i)], false);
    dwfl_thread_state_register_pc(thread, move(unwinder, sampled[PROGRAM_COUNTER], false));
    return dwfl_thread_state_registers(thread, 0, DWARF_REGISTERS, registers);
}

static pid_t no_next_thread(Dwfl *dwfl, void *context, void **thread)
{
    (void)dwfl, (void)context, (void)thread;
    return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t tid, void *context, void **thread)
{
    (void)dwfl, (void)tid;
    *thread = context;
    return true;
}

/* Where code has no tables, libdw guesses by the frame pointer, so an address outside all code ends it. */
static int take_frame(Dwfl_Frame *frame, void *context)
{
    struct unwinder *unwinder = context;
    struct call_chain *chain = unwinder->chain;
    Dwarf_Addr shared;
    if (!dwfl_frame_pc(frame, &shared, NULL))
        return DWARF_CB_ABORT;
    uint64_t address = move_back(unwinder, shared);
    if (chain->count == COUNT_OF(chain->addresses) ||
        (chain->count && !regions_find(&unwinder->task->code, address)))
        return DWARF_CB_ABORT;
    bool was_interrupted = true; /* or else the address is that after a call */
    dwfl_frame_pc(frame, &shared, &was_interrupted);
    unwinder->last_frame = shared - !was_interrupted;
    chain->addresses[chain->count++] = address - !was_interrupted;
    return DWARF_CB_OK;
}

/* The loader's first instructions have no tables. */
static bool is_at_entry(Dwfl_Module *module, uint64_t address)
{
    Dwarf_Addr bias;
    GElf_Ehdr header;
    return gelf_getehdr(dwfl_module_getelf(module, &bias), &header) && header.e_entry &&
           address - bias - header.e_entry < ENTRY_CODE_BYTES;
}

/* A thread's first function says that it has no return address. libdw also stops, as quietly, where the
 * copy of the stack ends. */
static bool is_outermost(Dwfl *dwfl, uint64_t address)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    Dwarf_Addr bias;
    Dwarf_CFI *tables = module ? dwfl_module_eh_cfi(module, &bias) : NULL;
    Dwarf_Frame *frame;
    if (!tables || dwarf_cfi_addrframe(tables, address - bias, &frame) != 0)
        return module && is_at_entry(module, address);
    Dwarf_Op room[3], *rule;
    size_t size;
    bool is_undefined =
        dwarf_frame_register(frame, dwarf_frame_info(frame, NULL, NULL, NULL), room, &rule, &size) == 0 &&
        size == 0 && rule == room;
    free(frame);
    return is_undefined;
}

struct unwinder *unwinder_new(struct tasks *tasks)
{
    static const Dwfl_Thread_Callbacks callbacks = {.next_thread = no_next_thread,
                                                    .get_thread = get_thread,
                                                    .memory_read = read_memory,
                                                    .set_initial_registers = set_registers};
    struct task own = {.pid = getpid()};
    tasks_read_mappings(tasks, &own);
    const struct region *region = regions_find(&own.code, STAND_IN ? STAND_IN : (uintptr_t)unwinder_new);
    struct unwinder *unwinder = memory_zeroed(1, sizeof *unwinder);
    unwinder->tasks = tasks;
    if (region && region->module &&
        dwfl_attach_state(tasks->modules.dwfl, region->module->elf, own.pid, &callbacks, unwinder)) {
        region->module->users++; /* libdw knows the processor by it */
        unwinder->stand_in = STAND_IN ? STAND_IN + region->shift : 0;
    } else {
        free(unwinder);
        unwinder = NULL;
    }
    regions_clear(&own.code);
    return unwinder;
}

bool unwinder_run(struct unwinder *unwinder, struct task *task, struct thread_state state,
                  struct call_chain *chain)
{
    unwinder->task = task;
    unwinder->state = state;
    unwinder->chain = chain;
    chain->count = unwinder->move_count = 0;
    Dwfl *dwfl = unwinder->tasks->modules.dwfl;
    dwfl_getthread_frames(dwfl, task->pid, take_frame, unwinder);
    return chain->count && is_outermost(dwfl, unwinder->last_frame);
}
