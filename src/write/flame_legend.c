#include "write/flame_legend.h"

#include "base/display.h"
#include "base/text.h"
#include "query/totals.h"
#include "write/flame_data.h"
#include "write/xml.h"

// In pixels.
enum { SWATCH_SIZE = 11, SWATCH_GAP = 4, ENTRY_GAP = 14 };

void flame_legend_deinit(struct flame_legend *legend)
{
	vector_deinit(&legend->entries);
	arena_deinit(&legend->labels);
}

static struct symfold_error *add_color(struct flame_legend *legend, uint32_t color,
				       const char *label)
{
	return vector_push(&legend->entries, (struct legend_entry){SWATCH_FILLED, color, label});
}

static struct symfold_error *add_kind(struct flame_legend *legend, const struct view *view,
				      enum code_kind kind)
{
	return add_color(legend, palette_color_of_kind(kind), palette_kind_name(kind, view));
}

// One kind alone needs no legend, and folded text may not tell what kind its code is.
static struct symfold_error *add_kinds(struct flame_legend *legend, const struct call_tree *tree)
{
	const struct view *view = tree->list->view;
	if (view->tells_waits)
		return add_kind(legend, view, CODE_USER);
	unsigned kinds = 0;
	VECTOR_FOR_EACH(node, &tree->nodes) {
		if (flame_draws(tree, node))
			kinds |= 1U << palette_kind_of(view, node->frame);
	}
	if (!(kinds & ~(1U << CODE_USER | 1U << CODE_NONE)))
		return NULL;
	for (enum code_kind kind = 0; kind < CODE_NONE; kind++) {
		if (kinds & 1U << kind)
			TRY(add_kind(legend, view, kind));
	}
	return NULL;
}

struct module_area {
	struct bytes name;
	double area;
};

static int compare_larger(const void *left, const void *right)
{
	const struct module_area *a = left, *b = right;
	return COMPARE(b->area, a->area) ?: bytes_compare(a->name, b->name);
}

// Those that cover most of the picture.
static struct symfold_error *add_modules(struct flame_legend *legend, const struct call_tree *tree)
{
	const struct view *view = tree->list->view;
	SCOPED_VALUE(string_pool_deinit) struct string_pool names = {0};
	SCOPED_VALUE(vector_deinit) VECTOR(struct module_area) modules = {0};
	VECTOR_FOR_EACH(node, &tree->nodes) {
		if (!flame_draws(tree, node) || palette_kind_of(view, node->frame) == CODE_NONE)
			continue;
		struct bytes name = totals_module_label(view, &view->frames[node->frame]);
		uint32_t id;
		TRY(string_pool_intern(&names, name, &id));
		if (id > modules.count)
			TRY(vector_push(&modules, (struct module_area){name}));
		if (id)
			modules.items[id - 1].area += (double)call_tree_inclusive(tree, node);
	}
	vector_sort(&modules, compare_larger);
	const char *label;
	for (size_t i = 0; i < MIN_OF(modules.count, MODULE_HUE_COUNT); i++) {
		TRY(arena_printf(&legend->labels, &label, "%.*s",
				 BYTES_FORMAT(modules.items[i].name)));
		TRY(add_color(legend, module_hues_add(&legend->hues, modules.items[i].name),
			      label));
	}
	if (modules.count <= MODULE_HUE_COUNT)
		return NULL;
	TRY(arena_printf(&legend->labels, &label, "%zu more", modules.count - MODULE_HUE_COUNT));
	return add_color(legend, module_hues_color_of_others(), label);
}

// The last parts of `path`, as many as it takes to tell it from `other`.
static struct bytes telling_end(const char *path, const char *other)
{
	struct bytes text = bytes_of_string(path), rival = bytes_of_string(other);
	size_t size = 0;
	while (size < MIN_OF(text.size, rival.size) &&
	       text.data[text.size - 1 - size] == rival.data[rival.size - 1 - size])
		size++;
	size_t start = text.size - MIN_OF(size + 1, text.size);
	while (start && text.data[start - 1] != '/')
		start--;
	return bytes_skip(text, start);
}

static void append_side(struct buffer *text, const struct view *diff, enum diff_side side,
			const char *path, const char *other)
{
	size_t run_count = diff_facts(diff)->runs.count[side];
	buffer_append_string(text, side == DIFF_BEFORE ? "Before: " : " → After: ");
	text_append_clean(text, strcmp(path, "-") ? telling_end(path, other)
						  : BYTES_LITERAL("standard input"));
	if (run_count > 1)
		buffer_printf(text, " and %zu more runs", run_count - 1);
}

static struct symfold_error *add_changes(struct flame_legend *legend, const struct view *diff,
					 const struct flame_options *options)
{
	static const struct {
		const char *label;
		double change;
	} changes[] = {{"new", 1}, {"grew", 0.3}, {"same", 0}, {"shrank", -0.3}, {"vanished", -1}};
	for (size_t i = 0; i < ARRAY_LENGTH(changes); i++)
		TRY(add_color(legend, palette_color_of_change(changes[i].change),
			      changes[i].label));
	TRY(vector_push(&legend->entries,
			(struct legend_entry){SWATCH_OUTLINED, .label = "significant"}));
	if (!options->path_before)
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	append_side(&text, diff, DIFF_BEFORE, options->path_before, options->path_after);
	append_side(&text, diff, DIFF_AFTER, options->path_after, options->path_before);
	TRY(buffer_check(&text));
	struct legend_entry sides = {SWATCH_NONE};
	TRY(arena_printf(&legend->labels, &sides.label, "%s", buffer_string(&text)));
	return vector_push(&legend->entries, sides);
}

static unsigned label_inset(const struct legend_entry *entry)
{
	return entry->swatch == SWATCH_NONE ? 0 : SWATCH_SIZE + SWATCH_GAP;
}

static void lay_out(struct flame_legend *legend, unsigned width)
{
	unsigned x = 0, row = 0;
	VECTOR_FOR_EACH(entry, &legend->entries) {
		size_t columns = MIN_OF(display_width(bytes_of_string(entry->label)), width);
		unsigned size =
			label_inset(entry) + (unsigned)(FLAME_COLUMN_WIDTH * (double)columns);
		if (x && x + size > width) {
			x = 0;
			row++;
		}
		entry->x = x;
		entry->row = row;
		x += size + ENTRY_GAP;
	}
	legend->row_count = row + 1;
}

struct symfold_error *flame_legend_init(struct flame_legend *legend, const struct call_tree *tree,
					const struct flame_options *options, unsigned width)
{
	const struct view *view = tree->list->view;
	if (view->is_diff)
		TRY(add_changes(legend, view, options));
	else if (!options->palette)
		TRY(add_kinds(legend, tree));
	else if (palette_is_by_module(options->palette))
		TRY(add_modules(legend, tree));
	if (view->tells_waits)
		TRY(add_kind(legend, view, CODE_WAITING));
	if (stack_list_not_running(tree->list, stack_list_root(tree->list).stacks).unknown)
		TRY(add_kind(legend, view, CODE_STATE_UNKNOWN));
	lay_out(legend, width);
	return NULL;
}

void flame_legend_write(const struct flame_legend *legend, unsigned x, unsigned y,
			struct output *output)
{
	output_string(output, "<g class=\"legend\">\n");
	VECTOR_FOR_EACH(entry, &legend->entries) {
		unsigned left = x + entry->x, baseline = y + entry->row * FLAME_ROW_HEIGHT;
		output_string(output, "<g>");
		if (entry->swatch != SWATCH_NONE)
			output_printf(output, "<rect x=\"%u\" y=\"%u\" width=\"%d\" height=\"%d\" ",
				      left, baseline - SWATCH_SIZE + 1, SWATCH_SIZE, SWATCH_SIZE);
		if (entry->swatch == SWATCH_FILLED)
			output_printf(output, "fill=\"#%06x\"/>", entry->color);
		if (entry->swatch == SWATCH_OUTLINED)
			output_string(output, "class=\"significant\" fill=\"none\"/>");
		output_printf(output, "<text x=\"%u\" y=\"%u\">", left + label_inset(entry),
			      baseline);
		xml_write_text(output, bytes_of_string(entry->label));
		output_string(output, "</text></g>\n");
	}
	output_string(output, "</g>\n");
}
