#include "engine/dependencies/dependencies.h"
#include "engine/lua/lua_table.h"

static void load_all(lua_State *lua, int index, const char *const *names, struct column **const *columns)
{
    for (size_t i = 0; names[i]; i++)
        *columns[i] = table_load_whole(lua, table_check(lua, index), names[i]);
}

#define COLUMNS(...) ((struct column **const[]){__VA_ARGS__})

/* dependency_edges(ops, calls, roles, parts, owners): see struct dependency_input. `owners` has a row for
 * each op and then each call, and gives its columns to the edges that lead to that row's nodes. */
int dependency_edges_native(lua_State *lua)
{
    struct workspace *space = table_begin(lua);
    struct dependency_input in;
    load_all(lua, 1,
             NAMES("process", "device", "context", "stream", "start_ns", "end_ns", "launch_id", "stream_role",
                   "blocks"),
             COLUMNS(&in.ops.process, &in.ops.device, &in.ops.context, &in.ops.stream, &in.ops.start,
                     &in.ops.end, &in.ops.launch, &in.ops.stream_role, &in.ops.blocks));
    load_all(lua, 2, NAMES("process", "tid", "start_ns", "end_ns", "caller_tid"),
             COLUMNS(&in.calls.process, &in.calls.tid, &in.calls.start, &in.calls.end, &in.calls.caller));
    load_all(lua, 3, NAMES("call", "role", "device", "stream", "record", "since"),
             COLUMNS(&in.roles.call, &in.roles.role, &in.roles.device, &in.roles.stream, &in.roles.record,
                     &in.roles.since));
    load_all(lua, 4, NAMES("collective", "op", "call", "offset"),
             COLUMNS(&in.parts.collective, &in.parts.op, &in.parts.call, &in.parts.offset));
    const struct frame *owners = table_check(lua, 5);
    struct dependencies edges;
    if (!dependencies_build(space, &in, &edges))
        host_fail(lua,
                  "the capture has too many events for a graph of dependencies; record a shorter window");
    struct frame *out = frame_new(space, edges.from->rows);
    frame_put(out, "from_node", edges.from);
    frame_put(out, "to_node", edges.to);
    frame_put(out, "type", edges.type);
    frame_put(out, "start_ns", edges.start);
    frame_put(out, "end_ns", edges.end);
    frame_put(out, "latency_ns", edges.latency);
    frame_put(out, "usual_ns", edges.usual);
    frame_put(out, "inferred", edges.inferred);
    frame_put_lookups(out, "", owners, edges.to_owner);
    frame_put_lookups(out, "from_", owners, edges.from_owner);
    return table_finish(lua, out);
}
