#include "write/flame.h"

#include "query/name_label.h"
#include "query/short_name.h"
#include "write/diff_words.h"
#include "write/flame_data.h"
#include "write/flame_legend.h"
#include "write/view_report.h"
#include "write/xml.h"

static const uint8_t style[] = {
#include "src/write/flame.css.inc"
};

static const uint8_t script[] = {
#include "src/write/flame.js.inc"
};

// In pixels. The header holds the title, the subtitle, and the legend.
enum {
	STILL_WIDTH = 1200, // of a graph that its script will fit to the window
	MARGIN = 10,
	TITLE_Y = 24,
	SUBTITLE_Y = 43,
	LEGEND_Y = 66,
	HEADER_HEIGHT = 78,
	FOOTER_HEIGHT = 30,
	LABEL_INSET = 3,
	LABEL_BASELINE = 12,
	NARROWEST_BORDERED = 3, // a border would hide a narrower frame
};
enum { SHORTEST_LABEL = 3 };

struct flame {
	const struct view *view;
	const struct flame_options *options;
	const struct call_tree *tree;
	struct output *output;
	struct flame_scale scale;
	unsigned width, inner_width;
	uint32_t deepest;
	struct flame_legend legend;
	struct buffer name, text;
	struct node_test test; // of a diff
};

static void flame_deinit(struct flame *flame)
{
	flame_legend_deinit(&flame->legend);
	buffer_deinit(&flame->name);
	buffer_deinit(&flame->text);
	node_test_deinit(&flame->test);
}

static void find_deepest(struct flame *flame)
{
	VECTOR_FOR_EACH(node, &flame->tree->nodes) {
		if (flame_draws(flame->tree, node))
			flame->deepest = MAX_OF(flame->deepest, node->depth);
	}
}

static unsigned header_height(const struct flame *flame)
{
	return HEADER_HEIGHT + (flame->legend.row_count - 1) * FLAME_ROW_HEIGHT;
}

static unsigned graph_height(const struct flame *flame)
{
	return header_height(flame) + (flame->deepest + 1) * FLAME_ROW_HEIGHT + FOOTER_HEIGHT;
}

// Writes the text that was built, and clears it.
static void write_text(struct flame *flame)
{
	xml_write_text(flame->output, buffer_bytes(&flame->text));
	buffer_clear(&flame->text);
}

// Not printf's "%f", which is slow and follows the host program's locale.
static void write_pixels(struct output *output, const char *attribute, double pixels)
{
	uint64_t hundredths = (uint64_t)(pixels * 100 + 0.5);
	output_char(output, ' ');
	output_string(output, attribute);
	output_string(output, "=\"");
	output_u64(output, hundredths / 100);
	if (hundredths % 100) {
		char digits[] = {'.', (char)('0' + hundredths / 10 % 10),
				 (char)('0' + hundredths % 10)};
		output_write(output, bytes_of(digits, sizeof(digits)));
	}
	output_char(output, '"');
}

static void append_weight(struct flame *flame, uint64_t weight, enum diff_side side)
{
	const struct view *view = flame->view;
	const struct view_column *column = &view->columns.items[side];
	// Nanoseconds are too fine to read.
	bool is_time = !flame->options->count_name && quantity_is_time(column->quantity);
	struct value value =
		is_time ? view_report_milliseconds(view, weight) : view_report_weight(view, weight);
	value_append(&flame->text, value, true);
	buffer_append_char(&flame->text, ' ');
	buffer_append_string(&flame->text, is_time ? "ms" : flame->options->count_name ?: column->unit);
}

static void append_share(struct flame *flame, uint64_t weight, uint64_t total)
{
	buffer_append_string(&flame->text, ", ");
	value_append(&flame->text, value_percent((double)weight, (double)total), true);
}

static void append_weights(struct flame *flame, struct diff_pair sum, bool with_shares)
{
	const struct view *view = flame->view;
	if (view->is_diff) {
		append_weight(flame, sum.before, DIFF_BEFORE);
		if (with_shares)
			append_share(flame, sum.before, diff_totals(view).before);
		buffer_append_string(&flame->text, " → ");
	}
	append_weight(flame, sum.after, DIFF_AFTER);
	if (with_shares)
		append_share(flame, sum.after, view->total);
}

static void append_state(struct buffer *text, const char *before, uint64_t weight, uint64_t whole,
			 const char *after)
{
	struct value share = value_percent((double)weight, (double)whole);
	share.decimals = 1;
	buffer_append_string(text, before);
	value_append(text, share, true);
	buffer_append_string(text, after);
}

// The figures come first, since a long name would push them out of sight.
static void write_tooltip(struct flame *flame, struct bytes name, struct diff_pair sum,
			  struct not_running states)
{
	const struct view *view = flame->view;
	struct buffer *text = &flame->text;
	append_weights(flame, sum, true);
	if (view->is_diff) {
		buffer_append_string(text, !sum.after	 ? "; vanished, "
					   : !sum.before ? "; new, "
							 : "; ");
		value_append(text, diff_change_for_people(view, sum), true);
		buffer_append_string(text, view->compares_shares ? " points" : "");
	}
	if (view->tells_waits) {
		append_state(text, " (", states.waiting, sum.after, " waiting");
		if (states.unknown)
			append_state(text, ", ", states.unknown, sum.after, " not known");
		buffer_append_char(text, ')');
	}
	buffer_append_string(text, ": ");
	buffer_append(text, name);
	output_string(flame->output, "<title>");
	write_text(flame);
	output_string(flame->output, "</title>");
}

// flame.js chooses labels in the same way.
static void append_label(struct buffer *text, struct bytes name, size_t room)
{
	if (display_head(name, room).size == name.size) {
		buffer_append(text, name);
		return;
	}
	if (bytes_find(name, '<') < name.size) {
		short_name_append_shortest(text, name);
		if (display_width(buffer_bytes(text)) <= room)
			return;
		buffer_clear(text);
	}
	name_label_append(text, name_label_of(name), room);
}

static void write_label(struct flame *flame, struct bytes name, double x, double y, double width)
{
	double room = (width - 2 * LABEL_INSET) / FLAME_COLUMN_WIDTH;
	if (room < SHORTEST_LABEL)
		return;
	struct output *output = flame->output;
	output_string(output, "<text");
	write_pixels(output, "x", x + LABEL_INSET);
	write_pixels(output, "y", y + LABEL_BASELINE);
	output_char(output, '>');
	append_label(&flame->text, name, (size_t)room);
	write_text(flame);
	output_string(output, "</text>");
}

// Leaves the element open for its colour.
static void begin_rect(struct output *output, double x, double y, double width, double height)
{
	output_string(output, "<rect");
	write_pixels(output, "x", x);
	write_pixels(output, "y", y);
	write_pixels(output, "width", width);
	write_pixels(output, "height", height);
}

static void end_rect(struct output *output, uint32_t color)
{
	char text[] = " fill=\"#rrggbb\"/>", *digit = strchr(text, '#');
	for (int shift = 20; shift >= 0; shift -= 4)
		*++digit = "0123456789abcdef"[color >> shift & 15];
	output_string(output, text);
}

static double part_of_width(const struct flame *flame, struct diff_pair sum)
{
	return (double)sum.after * flame->scale.after + (double)sum.before * flame->scale.before;
}

// The change is relative to the width, so a frame's area of colour follows its absolute change.
static uint32_t color_of(const struct flame *flame, uint32_t frame, struct diff_pair sum)
{
	if (!flame->view->is_diff && palette_is_by_module(flame->options->palette))
		return module_hues_color(&flame->legend.hues, flame->view, frame);
	if (!flame->view->is_diff)
		return palette_color(flame->options->palette, flame->view, frame);
	double after = (double)sum.after * flame->scale.after;
	double before = (double)sum.before * flame->scale.before;
	return palette_color_of_change((after - before) / (after + before));
}

static void write_frame(struct flame *flame, const struct call_node *node)
{
	struct output *output = flame->output;
	struct diff_pair sum = diff_pair_of_stacks(flame->tree, node->stacks);
	struct diff_pair to_the_left =
		diff_pair_of_stacks(flame->tree, (struct stack_range){0, node->stacks.first});
	struct bytes name =
		node->depth ? flame_spell(view_frame_name(flame->view, node->frame), &flame->name)
			    : BYTES_LITERAL("all");
	uint32_t row = flame->options->icicle ? node->depth : flame->deepest - node->depth;
	double x = MARGIN + flame->inner_width * part_of_width(flame, to_the_left);
	double y = header_height(flame) + row * FLAME_ROW_HEIGHT;
	double width = flame->inner_width * part_of_width(flame, sum);
	double height = FLAME_ROW_HEIGHT - 1;
	struct not_running states = stack_list_not_running(flame->tree->list, node->stacks);

	output_string(output, width >= NARROWEST_BORDERED ? "<g class=\"wide\">" : "<g>");
	write_tooltip(flame, name, sum, states);
	begin_rect(output, x, y, width, height);
	if (flame->view->is_diff && node_test_is_significant(&flame->test, node->stacks))
		output_string(output, " class=\"significant\"");
	bool only_waits = states.waiting && states.waiting == sum.after;
	bool never_runs = states.unknown && states.waiting + states.unknown == sum.after;
	uint32_t unknown_color = states.unknown ? palette_color_of_kind(CODE_STATE_UNKNOWN) : 0;
	uint32_t wait_color = states.waiting ? palette_color_of_wait(flame->view, node->frame) : 0;
	end_rect(output, only_waits   ? wait_color
			 : never_runs ? unknown_color
				      : color_of(flame, node->frame, sum));
	// Bands from the bottom edge, so that the area of each colour follows its time.
	if (states.unknown && !never_runs) {
		double band =
			height * (double)(states.waiting + states.unknown) / (double)sum.after;
		begin_rect(output, x, y + height - band, width, band);
		output_string(output, " class=\"band\"");
		end_rect(output, unknown_color);
	}
	if (states.waiting && !only_waits) {
		double band = height * (double)states.waiting / (double)sum.after;
		begin_rect(output, x, y + height - band, width, band);
		output_string(output, " class=\"band waiting\"");
		end_rect(output, wait_color);
	}
	write_label(flame, name, x, y, width);
	output_string(output, "</g>\n");
}

static struct symfold_error *write_frames(struct flame *flame, struct monitor *monitor)
{
	output_string(flame->output, "<g class=\"frames\">\n");
	VECTOR_FOR_EACH(node, &flame->tree->nodes) {
		if (flame_draws(flame->tree, node))
			write_frame(flame, node);
		TRY(output_check(flame->output));
		TRY(monitor_check(monitor));
	}
	output_string(flame->output, "</g>\n");
	return NULL;
}

static void write_centered(struct flame *flame, const char *class, unsigned y)
{
	output_printf(flame->output, "<text class=\"%s\" x=\"%u\" y=\"%u\">", class,
		      flame->width / 2, y);
	write_text(flame);
	output_string(flame->output, "</text>\n");
}

static void write_headings(struct flame *flame)
{
	const struct flame_options *options = flame->options;
	const struct view *view = flame->view;
	const char *title = view->is_diff ? "Differential flame graph" : "Flame graph";
	buffer_append_string(&flame->text, options->title ?: title);
	if (!options->title && options->invert)
		buffer_append_string(&flame->text, ", inverted");
	write_centered(flame, "heading", TITLE_Y);

	if (options->subtitle)
		buffer_append_string(&flame->text, options->subtitle);
	else if (view->is_diff || options->count_name)
		append_weights(flame, diff_totals(view), false);
	else
		view_report_append_total(&flame->text, view);
	if (!options->subtitle && view->is_diff)
		buffer_printf(&flame->text, "; a frame's width is the mean of its two %s",
			      view->compares_shares ? "shares" : "weights");
	write_centered(flame, "subheading", SUBTITLE_Y);

	if (!view->total && !diff_totals(view).before) {
		buffer_append_string(&flame->text, "No samples");
		write_centered(flame, "subheading", header_height(flame) + LABEL_BASELINE);
	}
}

static void write_layout(const struct flame *flame, struct json *json)
{
	json_begin_object(json, "layout");
	json_bool(json, "fitsWindow", !flame->options->width);
	json_u64(json, "margin", MARGIN);
	json_u64(json, "width", flame->width);
	json_u64(json, "framesTop", header_height(flame));
	json_u64(json, "framesHeight", (uint64_t)(flame->deepest + 1) * FLAME_ROW_HEIGHT);
	json_u64(json, "narrowestBordered", NARROWEST_BORDERED);
	json_u64(json, "labelInset", LABEL_INSET);
	json_u64(json, "labelBaseline", LABEL_BASELINE);
	json_u64(json, "shortestLabel", SHORTEST_LABEL);
	json_u64(json, "shortestCutOwner", SHORTEST_CUT_OWNER);
	json_u64(json, "longestCommonMethod", LONGEST_COMMON_METHOD);
	value_write_json(json, "columnWidth", value_real(FLAME_COLUMN_WIDTH, 2));
	json_end_object(json);
}

// Names reach the script as an element's text, never as part of its source.
static struct symfold_error *write_data(const struct flame *flame, struct monitor *monitor)
{
	output_string(flame->output, "<metadata>");
	SCOPED(output_destroy) struct output *content = NULL;
	TRY(xml_open_content(flame->output, &content));
	struct json json = {content};
	json_begin_object(&json, NULL);
	write_layout(flame, &json);
	TRY(flame_data_write(flame->tree, monitor, &json));
	json_end_object(&json);
	TRY(output_finish(content));
	output_string(flame->output, "</metadata>\n");
	return NULL;
}

static void write_embedded(struct output *output, const char *element, struct bytes content)
{
	output_printf(output, "<%s><![CDATA[\n", element);
	output_write(output, content);
	output_printf(output, "]]></%s>\n", element);
}

static struct symfold_error *write_document(struct flame *flame, struct monitor *monitor)
{
	struct output *output = flame->output;
	unsigned width = flame->width, height = graph_height(flame);
	output_printf(output,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flame-graph%s\" "
		      "width=\"%u\" height=\"%u\" viewBox=\"0 0 %u %u\">\n",
		      flame->options->width ? "" : " fits-window", width, height, width, height);
	write_embedded(output, "style", bytes_of(style, sizeof(style)));
	output_string(output,
		      "<rect class=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fdfdfb\"/>\n");
	write_headings(flame);
	flame_legend_write(&flame->legend, MARGIN, LEGEND_Y, output);
	TRY(write_frames(flame, monitor));
	TRY(write_data(flame, monitor));
	write_embedded(output, "script", bytes_of(script, sizeof(script)));
	output_string(output, "</svg>\n");
	return buffer_check(&flame->name) ?: buffer_check(&flame->text);
}

struct symfold_error *flame_write(const struct view *view, const struct flame_options *options,
				  struct monitor *monitor, struct output *output)
{
	unsigned width = options->width ?: STILL_WIDTH, inner_width = width - 2 * MARGIN;
	SCOPED(stack_list_destroy) struct stack_list *list = NULL;
	TRY(stack_list_create(view, &(struct stack_list_options){.invert = options->invert},
			      monitor, &list));
	struct call_tree_options pruning = {
		.least_share = options->least_width /
			       (options->least_width_is_percent ? 100 : inner_width),
	};
	SCOPED(call_tree_destroy) struct call_tree *tree = NULL;
	TRY(call_tree_create(list, &pruning, monitor, &tree));

	SCOPED_VALUE(flame_deinit)
	struct flame flame = {view,  options,	 tree, output, flame_scale_of(view),
			      width, inner_width};
	find_deepest(&flame);
	TRY(flame_legend_init(&flame.legend, tree, options, inner_width));
	if (view->is_diff)
		TRY(node_test_init(&flame.test, list));
	return write_document(&flame, monitor);
}
