#include "write/tree.h"

#include "query/when.h"
#include "write/text_grid.h"
#include "write/view_report.h"

// Deeper nodes give their depth as a number, or text would grow with its square.
enum { DEEPEST_INDENT = 100 };
// In columns. A terminal keeps this much for a name, whatever its depth.
enum { INDENT_WIDTH = 2, LEAST_NAME_WIDTH = 24 };

#define OMISSION_MARK "…"

struct tree_table {
	const struct call_tree *tree;
	const struct view *view;
	struct report *report;
	uint64_t *omitted;
	struct when *whens; // or NULL

	// For text alone.
	uint32_t *last_child, *indents;	    // by node
	bool continues[DEEPEST_INDENT + 1]; // by indent: a sibling is still to come
	uint32_t deepest_indent;
	bool stacks_chains; // an only child is indented no further than its parent
	struct buffer label;
};

static void tree_table_deinit(struct tree_table *table)
{
	report_destroy(table->report);
	free(table->omitted);
	free(table->whens);
	free(table->last_child);
	free(table->indents);
	buffer_deinit(&table->label);
}

static bool is_only_child(const struct tree_table *table, uint32_t id)
{
	uint32_t parent = table->tree->nodes.items[id].parent;
	return id && parent == id - 1 && table->last_child[parent] == id;
}

// `columns` is the terminal's width, or 0.
static struct symfold_error *lay_out(struct tree_table *table, size_t columns)
{
	const struct call_node *nodes = table->tree->nodes.items;
	size_t count = table->tree->nodes.count;
	table->deepest_indent = DEEPEST_INDENT - 1;
	if (columns) {
		size_t room = MAX_OF(text_grid_room_for_text(columns), LEAST_NAME_WIDTH + 4);
		table->deepest_indent = (uint32_t)MIN_OF((room - LEAST_NAME_WIDTH) / INDENT_WIDTH,
							 table->deepest_indent);
	}
	TRY(ALLOCATE(table->last_child, count));
	TRY(ALLOCATE(table->indents, count));
	for (uint32_t id = 1; id < count; id++) {
		table->last_child[nodes[id].parent] = id;
		table->stacks_chains |= columns && nodes[id].depth > table->deepest_indent;
	}
	for (uint32_t id = 1; id < count; id++)
		table->indents[id] = table->indents[nodes[id].parent] +
				     !(table->stacks_chains && is_only_child(table, id));
	return NULL;
}

// Call it for each node in turn.
static struct value draw_label(struct tree_table *table, uint32_t id)
{
	const struct call_node *node = &table->tree->nodes.items[id];
	uint32_t indent = table->indents[id];
	bool is_too_deep = indent > table->deepest_indent;
	bool branches = id && indent > table->indents[node->parent];
	struct buffer *label = &table->label;
	buffer_clear(label);
	uint32_t guides = is_too_deep ? table->deepest_indent : indent - branches;
	for (uint32_t level = 1; level <= guides; level++)
		buffer_append_string(label, table->continues[level] ? "│ " : "  ");
	if (is_too_deep) {
		buffer_printf(label, "[%u] ", node->depth);
	} else if (branches) {
		table->continues[indent] = table->last_child[node->parent] != id;
		buffer_append_string(label, table->continues[indent] ? "├ " : "└ ");
	}
	return value_decorated_name(label, view_frame_name(table->view, node->frame),
				    table->omitted[id] ? " " OMISSION_MARK : "");
}

static struct value time_for_people(const struct view *view, const struct when *when,
				    int64_t time_ns)
{
	bool is_long = view->end_ns - view->start_ns >= 100000000;
	return *when->text ? value_real((double)time_ns / 1e6, is_long ? 1 : 3) : value_null();
}

static void write_node(struct tree_table *table, uint32_t id)
{
	const struct view *view = table->view;
	const struct call_node *node = &table->tree->nodes.items[id];
	const struct when *when = table->whens ? &table->whens[id] : &(struct when){0};
	uint64_t inclusive = call_tree_inclusive(table->tree, node);
	uint64_t exclusive = call_tree_exclusive(table->tree, node);
	// Most nodes have no weight of their own, and blanks let the others stand out.
	REPORT_ROW(table->report, view_report_share(view, inclusive),
		   view_report_weight_for_people(view, inclusive),
		   exclusive ? view_report_share(view, exclusive) : value_null(),
		   exclusive ? view_report_weight_for_people(view, exclusive) : value_null(),
		   value_optional_text(when->text), time_for_people(view, when, when->first_ns),
		   time_for_people(view, when, when->last_ns),
		   table->last_child ? draw_label(table, id) : value_null(),

		   value_id(id), value_id(node->parent), value_id(node->depth),
		   value_bytes(view_frame_name(view, node->frame)),
		   view_report_weight(view, inclusive), view_report_weight(view, exclusive),
		   view_report_share(view, inclusive), view_report_share(view, exclusive),
		   view_report_weight(view, table->omitted[id]), value_optional_text(when->text),
		   *when->text ? value_ms(when->first_ns) : value_null(),
		   *when->text ? value_ms(when->last_ns) : value_null());
}

static struct symfold_error *write_nodes(struct tree_table *table, bool inverted,
					 struct monitor *monitor)
{
	bool timed = table->whens;
	struct weight_heading inclusive = view_report_heading(table->view, "Incl");
	struct weight_heading exclusive = view_report_heading(table->view, "Excl");
	const struct report_column columns[] = {
		{NULL, "Incl"},
		{NULL, inclusive.text, .spare_rank = 1},
		{NULL, "Excl"},
		{NULL, exclusive.text, .spare_rank = 3},
		{NULL, timed ? "When" : NULL, .spare_rank = 2, .is_rigid = true},
		{NULL, timed ? "First ms" : NULL, .spare_rank = 4},
		{NULL, timed ? "Last ms" : NULL, .spare_rank = 4},
		{NULL, inverted ? "Function, then its callers" : "Function"},
		{"id"},
		{"parent"},
		{"depth"},
		{"name"},
		{"inclusive"},
		{"exclusive"},
		{"inclusive_percent"},
		{"exclusive_percent"},
		{"omitted"},
		{timed ? "when" : NULL},
		{timed ? "first_ms" : NULL},
		{timed ? "last_ms" : NULL},
	};
	report_begin_table(table->report, (struct report_table){"nodes", REPORT_COLUMNS(columns)});
	for (uint32_t id = 0; id < table->tree->nodes.count; id++) {
		write_node(table, id);
		TRY(report_check(table->report));
		TRY(monitor_check(monitor));
	}
	report_end_table(table->report);
	return buffer_check(&table->label);
}

static struct symfold_error *explain_pruning(struct tree_table *table, bool inverted)
{
	const struct call_tree *tree = table->tree;
	bool by_share = false, by_depth = false;
	for (size_t i = 0; i < tree->nodes.count; i++) {
		bool is_deepest = tree->nodes.items[i].depth == tree->most_depth;
		by_depth |= table->omitted[i] && is_deepest;
		by_share |= table->omitted[i] && !is_deepest;
	}
	if (!by_share && !by_depth)
		return NULL;
	struct buffer *line = &table->label;
	buffer_clear(line);
	if (by_share) {
		struct value least = value_percent(tree->least_share, 1);
		least.decimals = 6;
		least.trims_zeros = true;
		buffer_append_string(line, "under ");
		value_append(line, least, true);
	}
	if (by_depth)
		buffer_printf(line, "%sdeeper than %u", by_share ? " or " : "", tree->most_depth);
	report_line(table->report, "Pruned: " OMISSION_MARK " marks %s %s; %s%sshows them.",
		    inverted ? "callers" : "callees", buffer_string(line),
		    by_share ? "--min-percent 0 " : "", by_depth ? "--depth 0 " : "");
	return buffer_check(line);
}

struct symfold_error *tree_write(const struct call_tree *tree, struct tree_style style,
				 struct monitor *monitor, struct output *output)
{
	SCOPED_VALUE(tree_table_deinit) struct tree_table table = {tree, tree->list->view};
	TRY(call_tree_omitted(tree, &table.omitted));
	if (when_is_known(table.view))
		TRY(when_of_nodes(tree, monitor, &table.whens));
	if (style.format == REPORT_TEXT)
		TRY(lay_out(&table, output_columns(output)));

	TRY(report_create(output, style.format, &table.report));
	view_report_describe(table.report, table.view);
	report_field(table.report, "inverted", NULL, value_bool(style.inverted));
	report_field(table.report, "pruned", NULL, value_bool(tree->pruned));
	TRY(write_nodes(&table, style.inverted, monitor));
	if (table.stacks_chains)
		report_line(table.report,
			    "A function without ├ or └ is the only %s shown of the one above.",
			    style.inverted ? "caller" : "callee");
	TRY(explain_pruning(&table, style.inverted));
	return report_finish(table.report);
}
