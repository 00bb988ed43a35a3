"""Simulated captures that are stated in full, as {view: [row, ...]}.

A row maps the view's stored columns to values. Its `attributes` are a dict, and its `stack` is a list of
[function, module, file, line] from the outermost frame.
"""

import re
import sqlite3
from contextlib import closing

from annotated import FRAME_COLUMNS, VALUE_COLUMNS, Annotator


def write_stated(path, schema_sql, views):
    """As a gpuan database. `schema_sql` is what `gpuan schema --sql` prints."""
    kinds = dict(re.findall(r"CREATE VIEW (\w+) AS.*?\nFROM (\w+)_event", schema_sql, re.DOTALL))
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(f"PRAGMA synchronous = OFF; BEGIN; {schema_sql}; COMMIT")
        annotator = Annotator(db)
        for view, rows in views.items():
            for row in rows:
                left = dict(row)
                for name, store in [("attributes", annotator.attributes), ("stack", annotator.stack)]:
                    if name in left:
                        left[name] = store(left[name])
                for part in ["place", "shape", "event"]:
                    table = f"{kinds[view]}_{part}"
                    names = [name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")]
                    own = {f'"{name}"': left.pop(name) for name in names if name in left}
                    left[part] = annotator.insert(table, id=None, **own)
                assert list(left) == ["event"], f"{view} stores no {list(left)}"
    return path


def read_stated(select, views):
    """What a capture holds in the views and columns of `views`. `select` gives the rows of SQL, as lists."""
    sets, stacks = {}, {None: []}
    for set_id, key, *values in select(f"SELECT set_id, key, {', '.join(VALUE_COLUMNS.values())} FROM attributes"):
        (sets.setdefault(set_id, {})[key],) = [value for value in values if value is not None]
    for number, parent, *frame in select(f"SELECT id, parent_id, {', '.join(FRAME_COLUMNS)} FROM stack_frames ORDER BY id"):
        stacks[number] = [*stacks[parent], frame]
    found = {}
    for view, rows in views.items():
        names = list(dict.fromkeys(name for row in rows for name in row))
        columns = ", ".join(f'"{name}"' for name in names)
        found[view] = [
            {
                name: {"attributes": sets, "stack": stacks}[name][value] if name in ("attributes", "stack") else value
                for name, value in zip(names, values)
                if value is not None
            }
            for values in select(f"SELECT {columns} FROM {view}")
        ]
    return found
