---@meta
-- The API of gpuan reports, for editors that use the Lua language server.

---@alias gpuan.Value any text, a number, or nil for NULL
---@alias gpuan.Row table<string, gpuan.Value>
---@alias gpuan.Names string|string[] one column name, or several
---@alias gpuan.Matching string|table<integer|string, string> names that both tables have, and left = "right" pairs
---@alias gpuan.ColumnType "text"|"int"|"count"|"number"|"ns"|"timestamp"|"bytes"|"bytes/s"|"percent"|"address"
---@alias gpuan.Filter "pid"|"device"|"stream"|"kernel"|"time"|"launch"|"step"
---@alias gpuan.Comparison "=="|"~="|"<"|"<="|">"|">="
---@alias gpuan.Operator gpuan.Comparison|"+"|"-"|"*"|"/"|"min"|"max"|"or"|"if"
---@alias gpuan.Statistic "count"|"distinct"|"first"|"sum"|"min"|"max"|"avg"|"median"|"stddev"|"percentile"
---@alias gpuan.Role "key"|"id"|"count"|"sum"|"inclusive"|"mean"|"median"|"min"|"max"|"stddev"|"figure"

---@class gpuan.Column
---@field [1] string the header, without a unit
---@field [2] gpuan.ColumnType
---@field from? string the result's column or field to show; by default, the header
---@field unit? string the unit shown unless the user asks for another, such as "B" or "ms"
---@field digits? integer digits after the point
---@field help? string
---@field role? gpuan.Role how --top, --runs and diff treat it; by default, guessed from its type and header
---@field better? "higher"|"lower" which way the gate of diff lets it move; by default, higher only for a rate
---@field family? string columns of one family and type share a unit under --units auto
---@field ordinal? boolean for a key: captures may number the same things differently, as they do GPUs

---@alias gpuan.ChartKind "bars"|"stacked"|"lines"|"roofline"|"flame"|"histogram"|"heatmap"|"timeline"

---@class gpuan.Chart
---@field [1] gpuan.ChartKind
---@field to? string for a histogram or heat map: where each bin ends
---@field group? string for a timeline: what colours a box
---@field text? string for a timeline: what is written in a box
---@field mark? string for a timeline: boxes are underlined where this is not NULL
---@field label? gpuan.Names headers of the columns that name a bar or a line
---@field value gpuan.Names those to draw, all of one type
---@field error? gpuan.Names for each value, the half-width of its error bar, in a column that follows it
---@field x? string for lines and a roofline
---@field peak? string for a roofline: the height of the row's roof, in the unit of its value
---@field ridge? string for a roofline: the x at which the roof reaches that height
---@field log? boolean whether the x axis is logarithmic

---@class gpuan.Argument
---@field [1] "flag"|"count"|"int"|"number"|"text"|"list"
---@field default? string|number|boolean
---@field help? string
---@field choices? (string|number)[]
---@field min? number
---@field max? number
---@field required? boolean

---@class gpuan.PageTable
---@field order? number lower comes first; last by default
---@field args? string the report's arguments, as in "by=direction:top=3"
---@field short_names? boolean show kernels by their short names, which open to the full ones

---@class gpuan.PageFigure
---@field order? number lower comes first; last by default
---@field args? string the report's arguments, as in "by=direction:top=3"
---@field short_names? boolean as --names short
---@field caption? string the report's title by default
---@field top? integer as --top

---@class gpuan.Page
---@field table? gpuan.PageTable|gpuan.PageTable[]
---@field figure? gpuan.PageFigure needs the report's `chart`

---@class gpuan.Report
---@field title? string
---@field help? string
---@field needs? string[] views that must have rows, or else the report is skipped with the reason
---@field args? table<string, gpuan.Argument>
---@field columns gpuan.Column[]|fun(args: table<string, any>): gpuan.Column[]
---@field chart? gpuan.Chart|fun(args: table<string, any>): gpuan.Chart? what -f svg and -f tikz draw
---@field page? gpuan.Page what the HTML page shows of it; nothing by default
---@field explains_losses? boolean its rows say what the capture lost, so no warning of missing kernels is added
---@field sql? string in place of `run`: a SELECT with one result for each column; :NAME is an argument
---@field run? fun(args: table<string, any>, given: gpuan.GivenArgument[]): gpuan.Table|gpuan.Row[]

---An argument as the user gave it. They come in order, and one may come several times.
---@class gpuan.GivenArgument
---@field name string
---@field value any

---Declares a report. A report's file returns the result.
---@param declaration gpuan.Report
---@return gpuan.Report
function report(declaration) end

gpuan = {}

---One of the views that `gpuan schema` lists, narrowed by the user's filters, less any in `ignore`.
---@param name string
---@param options? { ignore: "all"|gpuan.Filter[] }
---@return gpuan.Table
function gpuan.view(name, options) end

---The window of --filter-time or --filter-nvtx; nil for an open end.
---@return integer? from
---@return integer? to
function gpuan.window() end

---If the user's filters leave nothing of a view that has rows, which filter did it; else nil.
---@param view string
---@return string?
function gpuan.filtered_out(view) end

---Why the view `steps` has no rows, in words.
---@return string
function gpuan.why_no_steps() end

---Whether --counters was given. A function that declares columns may ask too.
---@return boolean
function gpuan.has_counters() end

---A table of --table, or `configuration` under gpuan compare. Without it the report fails, unless it is optional.
---@param name string
---@param options? { optional: boolean }
---@return gpuan.Table
function gpuan.data(name, options) end

---What NAME.lua in the user's config folder returns; nil if there is no such file.
---@param name string
---@return any
function gpuan.config(name) end

---A kernel's own name with the telling words of its template arguments.
---@param name string
---@return string
function gpuan.short_name(name) end

---Short names for these kernels, which differ wherever the full ones do.
---@param names string[]
---@return string[]
function gpuan.short_names(names) end

---A test of full names by a pattern, as --kernel takes it.
---@param pattern string
---@return fun(name: string?, mangled: string?): boolean
function gpuan.name_test(pattern) end

---Runs one SELECT on the filtered views. Each row has its values under the columns' names.
---@param sql string
---@param parameters? table<string|integer, gpuan.Value> values for :NAME, or for ? in turn
---@return gpuan.Row[]
function gpuan.query(sql, parameters) end

---Another report's rows, in base units, under its headers without units. Where a percentage has the
---header of another column, it is "HEADER (%)". If that report has no data, neither has this one.
---It is found by name, never by path.
---@param name string
---@param args? table<string, any>
---@return gpuan.Table
function gpuan.report(name, args) end

---A kernel's class, as in the report kernel_categories.
---@param name string
---@return string
function gpuan.kernel_class(name) end

---The rows of all the tables, with the columns of any.
---@param tables gpuan.Table[]
---@return gpuan.Table
function gpuan.concat(tables) end

---A Table of a list of rows.
---@param rows gpuan.Row[]
---@param names? string[] the columns; by default, every field that a row has
---@return gpuan.Table
function gpuan.table(rows, names) end

---Says something to the reader: under the table, or on standard error for formats such as CSV.
---@param text string
function gpuan.note(text) end

---Prints a warning on standard error, even with -q.
---@param text string
function gpuan.warn(text) end

---Ends the report as having no data.
---@param reason string
function gpuan.skip(reason) end

---Rows and named columns, held in C. Methods return a new Table and change nothing. `#t` counts the rows.
---@class gpuan.Table
---@operator len: integer
local Table = {}

---Keeps the rows where the column is not NULL, passes the comparison, or satisfies the function.
---A function is called once for each distinct combination of the columns.
---@param columns gpuan.Names
---@param test? gpuan.Comparison|fun(...: gpuan.Value): any
---@param value? gpuan.Value
---@return gpuan.Table
function Table:where(columns, test, value) end

---Keeps the rows for which the expression is true, as in "bytes > :least and name is not null".
---@param condition string
---@param parameters? table<string, gpuan.Value> a value for each :NAME
---@return gpuan.Table
function Table:filter(condition, parameters) end

---Adds a column from an expression, as in "bytes / duration_ns". NULL in, overflow and division by zero give NULL.
---@param name string
---@param expression string
---@param parameters? table<string, gpuan.Value> a value for each :NAME
---@return gpuan.Table
function Table:with(name, expression, parameters) end

---Adds a column by calling a function once for each distinct combination of the inputs.
---@param name string
---@param inputs gpuan.Names
---@param make fun(...: gpuan.Value): gpuan.Value
---@return gpuan.Table
function Table:derive(name, inputs, make) end

---Adds a column by arithmetic on columns and numbers. NULL in, overflow and division by zero give NULL.
---"or" is the left value, or else the right; "if" is the left where the right is not NULL.
---Comparisons give 1 or NULL.
---@param name string
---@param left string|number
---@param operator gpuan.Operator
---@param right string|number
---@return gpuan.Table
function Table:compute(name, left, operator, right) end

---Adds a column with one value in every row.
---@param name string
---@param value gpuan.Value
---@return gpuan.Table
function Table:set(name, value) end

---Adds the short names of a column of kernels' names, as gpuan.short_names gives them.
---@param name string
---@param column string
---@return gpuan.Table
function Table:shorten(name, column) end

---Adds a column that counts the rows from 1.
---@param name string
---@return gpuan.Table
function Table:number(name) end

---The same table, with these columns worked out now and kept, for when they will be read many times.
---@param ... string
---@return gpuan.Table
function Table:store(...) end

---Adds `column` as a percentage of `whole`, which is by default the column's sum.
---@param name string
---@param column string
---@param whole? string|number
---@return gpuan.Table
function Table:percent(name, column, whole) end

---Adds the running total of a column of whole numbers, in row order, within each group.
---@param name string
---@param column string
---@param by? gpuan.Names
---@return gpuan.Table
function Table:running_sum(name, column, by) end

---Keeps the columns listed; `new = "old"` renames one.
---@param columns table<integer|string, string>
---@return gpuan.Table
function Table:select(columns) end

---Sorts stably; "-name" sorts downwards. NULL counts as the smallest value.
---@param ... string
---@return gpuan.Table
function Table:sort(...) end

---Keeps the first rows; all, for a negative count.
---@param count integer
---@return gpuan.Table
function Table:limit(count) end

---One row for each group, in order of first appearance, with the `by` columns and each
---`NAME = { STATISTIC, COLUMN }`. `{ "count" }` counts rows; "percentile" takes a third item, from 0 to 100.
---With `weight = COLUMN` in a statistic of whole numbers, each row counts that many times.
---@param options table<string, gpuan.Names|(string|number)[]>
---@return gpuan.Table
function Table:group(options) end

---A `group` with count, total, avg, median, min, max and stddev of the column `value`. Takes `by`, and further
---statistics, as `group` does. `weight` names a column that weights those seven.
---@param options table<string, gpuan.Names|(string|number)[]>
---@return gpuan.Table
function Table:stats(options) end

---One statistic of a whole column.
---@param statistic gpuan.Statistic
---@param column string
---@param percent? number
---@return gpuan.Value
function Table:reduce(statistic, column, percent) end

---Adds the columns of the first matching row of `other`, or NULLs. Names that are taken are left alone.
---@param other gpuan.Table
---@param options { on: gpuan.Matching, prefix?: string }
---@return gpuan.Table
function Table:join(other, options) end

---One row for each pair of a row and a matching row of `other`. `keep` also keeps, once, a row with no match.
---@param other gpuan.Table
---@param options { on: gpuan.Matching, prefix?: string, keep?: boolean }
---@return gpuan.Table
function Table:join_all(other, options) end

---@class gpuan.Pivot
---@field by? gpuan.Names what makes a row
---@field key string the column whose values become columns
---@field value (string|number)[] { STATISTIC, COLUMN }, as in `group`
---@field keys? gpuan.Value[] the values wanted, in order; by default all, sorted
---@field prefix? string for the new columns' names

---One row for each group, with a column for each value of `key`.
---@param options gpuan.Pivot
---@return gpuan.Table
function Table:pivot(options) end

---Runs one SELECT, in which this Table is `t`. A parameter that is a Table is a further table of its name.
---@param sql string
---@param parameters? table<string|integer, gpuan.Value|gpuan.Table>
---@return gpuan.Table
function Table:sql(sql, parameters) end

---@class gpuan.Neighbour
---@field by? gpuan.Names
---@field offset? integer how many rows away; by default, 1

---Adds the value of an earlier row of the same group, or NULL.
---@param name string
---@param column string
---@param options? gpuan.Neighbour
---@return gpuan.Table
function Table:lag(name, column, options) end

---Adds the value of a later row of the same group, or NULL.
---@param name string
---@param column string
---@param options? gpuan.Neighbour
---@return gpuan.Table
function Table:lead(name, column, options) end

---Adds each `NAME = { STATISTIC, COLUMN }` of the rows from `before` rows earlier to `after` rows later in the
---same group `by`. With `over`, a sorted column, both are in its units. math.huge reaches the group's end.
---@param options table<string, number|gpuan.Names|(string|number)[]>
---@return gpuan.Table
function Table:moving(options) end

---@class gpuan.Repeats
---@field by? gpuan.Names each group's rows, in their order, are one sequence
---@field value? string the column that repeats; by default, "name"
---@field lane? gpuan.Names rows that differ in these may interleave in any way
---@field at? string times: neighbours with the same are one item, and a turn begins best after a pause

---A row for each turn of the outermost loops, with `first_*` and `last_*` from its first and last rows.
---`body` is the same for loops with the same items. `twice` is 1 if most of the sequence is one stretch done twice.
---@param options? gpuan.Repeats
---@return gpuan.Table
function Table:repeats(options) end

---Tree methods find a row's parent by these columns. A row whose parent is NULL or absent is a root.
---@class gpuan.Tree
---@field id? string by default, "id"
---@field parent? string by default, "parent_id"

---@class gpuan.Ancestors: gpuan.Tree
---@field self? boolean a row counts as its own ancestor
---@field prefix? string by default, "ancestor_"

---@class gpuan.Ancestor: gpuan.Ancestors
---@field where? string an expression that the ancestor must satisfy
---@field same? gpuan.Names columns in which it must equal the row
---@field outermost? boolean rather than the nearest

---Adds each `NAME = { STATISTIC, COLUMN }` of the row and all beneath it. Takes `id` and `parent` too.
---@param options table<string, string|string[]>
---@return gpuan.Table
function Table:roll_up(options) end

---Adds each `NAME = { STATISTIC, COLUMN }` of the row and all above it. Takes `id` and `parent` too.
---@param options table<string, string|string[]>
---@return gpuan.Table
function Table:roll_down(options) end

---Adds the columns of the nearest ancestor that fits the options, or NULLs.
---@param options? gpuan.Ancestor
---@param parameters? table<string, gpuan.Value> for `where`
---@return gpuan.Table
function Table:ancestor(options, parameters) end

---One row for each pair of a row and one of its ancestors, nearest first.
---@param options? gpuan.Ancestors
---@return gpuan.Table
function Table:ancestors(options) end

---@class gpuan.Path: gpuan.Tree
---@field as? string the new column; by default, "path"
---@field of? string a column of integers or text; by default, the id
---@field before? string goes before each value; by default, "/"

---Adds the values from each row's root down to itself, as one text. Printing it stores no text.
---@param options? gpuan.Path
---@return gpuan.Table
function Table:path(options) end

---@class gpuan.Indent
---@field as? string the new column; by default, `of`
---@field of? string a column of text; by default, "name"
---@field by? string a column of levels; by default, "depth"
---@field with? string by default, two spaces

---Puts `with` before a text once for each level. Printing it stores no text.
---@param options? gpuan.Indent
---@return gpuan.Table
function Table:indent(options) end

---Interval methods read start_ns and end_ns, or the columns named here. Rows with no end are points.
---@class gpuan.Times
---@field from? string
---@field to? string

---@class gpuan.Grouped: gpuan.Times
---@field by? gpuan.Names groups that have nothing to do with each other, such as "gpu"

---@class gpuan.Sweep: gpuan.Grouped
---@field layer? string a text column
---@field layers? string[] up to 8 of its values, each of which gets a count of its own

---@class gpuan.Overlaps: gpuan.Grouped
---@field key? string by default, "name"

---@class gpuan.Enclosing: gpuan.Times
---@field on? gpuan.Matching
---@field prefix? string for the columns of the other table; by default, "outer_"
---@field keep? boolean for `within`: also keep, once, a row that nothing encloses

---Cuts each group's time, from first start to last end, wherever an interval starts or ends. The result
---has the `by` columns, start_ns, end_ns, duration_ns, `active` (intervals that cover the piece) and a count
---for each layer; and before_* and after_*, the rows that end at its start and start at its end.
---@param options? gpuan.Sweep
---@return gpuan.Table
function Table:sweep(options) end

---One row for each pair of keys whose intervals overlap: the `by` columns, `first`, `second`, `count` (pairs
---of intervals) and duration_ns (their overlaps, summed).
---@param options? gpuan.Overlaps
---@return gpuan.Table
function Table:overlaps(options) end

---Adds `depth`, and parent_* from the innermost other row that encloses each row.
---@param options? gpuan.Grouped
---@return gpuan.Table
function Table:nest(options) end

---Adds the columns of the innermost row of `other` that encloses each row, or NULLs.
---@param other gpuan.Table
---@param options? gpuan.Enclosing
---@return gpuan.Table
function Table:innermost(other, options) end

---One row for each pair of a row and a row of `other` that encloses it.
---@param other gpuan.Table
---@param options? gpuan.Enclosing
---@return gpuan.Table
function Table:within(other, options) end

---@class gpuan.EnclosingKeys: gpuan.Enclosing
---@field keys? gpuan.Names columns of the other table
---@field by? gpuan.Names columns of this one, for `distinct`
---@field limit? integer the result is nil if it would have more rows than this, or than memory allows

---As `within`, but one row stands for all the enclosing rows with the same `keys`, and `pairs` counts them.
---Summed over equal `on`, `by` and `keys`, `distinct` is the number of different enclosing rows.
---@param other gpuan.Table
---@param options gpuan.EnclosingKeys
---@return gpuan.Table
function Table:within_keys(other, options) end

---The rows of `other` that enclose any row, as outer_*, with each `NAME = { STATISTIC, COLUMN }` of the rows
---that they enclose. Takes `on`, `from`, `to` and `prefix` too.
---@param other gpuan.Table
---@param options table<string, gpuan.Matching>
---@return gpuan.Table
function Table:group_within(other, options) end

---@class gpuan.EnclosedValues: gpuan.Enclosing
---@field keys? gpuan.Names columns of the other table
---@field value? string a column of whole numbers; by default, "duration_ns". A row with NULL is left out

---What `stats` would give for the rows of `within`, by the `keys` of `other`, as outer_*, without making those rows.
---`rows` and `distinct` count the different enclosed and enclosing rows.
---@param other gpuan.Table
---@param options gpuan.EnclosedValues
---@return gpuan.Table
function Table:stats_within(other, options) end

---Adds how many nanoseconds of each row lie within the union of `other`.
---@param name string
---@param other gpuan.Table
---@param options? gpuan.Enclosing
---@return gpuan.Table
function Table:covered(name, other, options) end

---Names of columns. Nodes are numbered from 0, and a row with no length is no edge.
---@class gpuan.Graph
---@field from? string by default, "from_node"
---@field to? string by default, "to_node"
---@field length? string by default, "latency_ns"
---@field last? integer for `longest_path`: the node at which it ends; by default, the latest

---Reads the rows as edges, and adds replayed_start_ns and replayed_end_ns: when their two nodes come if each waits for
---every edge into it. A node with no such edge keeps its time, from start_ns or end_ns.
---@param options? gpuan.Graph
---@return gpuan.Table
---@return integer cycles edges that were ignored because they closed a cycle
function Table:replay(options) end

---The chain of last-arriving edges in that replay, from its beginning. A tie goes to the earlier row.
---@param options? gpuan.Graph
---@return gpuan.Table
---@return integer cycles
function Table:longest_path(options) end

---Iterates: `for number, name, start in t:each("name", "start_ns") do`.
---@param ... string
---@return fun(): integer, ...
function Table:each(...) end

---The rows as a list of Lua tables.
---@param names? string[] the columns wanted; by default, all
---@return gpuan.Row[]
function Table:rows(names) end

---One value; rows count from 1.
---@param row integer
---@param column string
---@return gpuan.Value
function Table:get(row, column) end

---@return string[]
function Table:columns() end
