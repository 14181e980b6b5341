#include "write/flame_data.h"

#include "query/name_label.h"
#include "query/name_weights.h"
#include "query/short_name.h"
#include "write/folded.h"
#include "write/value.h"

// Names that no drawn frame has are listed for the search, the heaviest first.
enum { MOST_HIDDEN_NAMES = 10000 };

struct flame_data {
	const struct call_tree *tree;
	const struct view *view;
	struct json *json;
	uint64_t *weights; // by name; NULL unless the tree is pruned
	u32_vector listed; // names, first those that are drawn
	size_t drawn_count;
	uint32_t *places; // by name: its index in `listed`, plus one
};

static void flame_data_deinit(struct flame_data *data)
{
	free(data->weights);
	vector_deinit(&data->listed);
	free(data->places);
}

struct bytes flame_spell(struct bytes name, struct buffer *scratch)
{
	if (bytes_find(name, ';') == name.size)
		return name;
	buffer_clear(scratch);
	folded_append_name(scratch, name);
	return buffer_bytes(scratch);
}

struct flame_scale flame_scale_of(const struct view *view)
{
	double after = (double)view->total, before = (double)diff_totals(view).before;
	if (view->compares_shares && after && before)
		return (struct flame_scale){0.5 / after, 0.5 / before};
	double unit = 1 / MAX_OF(after + before, 1);
	return (struct flame_scale){unit, unit};
}

static void write_side(struct json *json, uint64_t total, double scale)
{
	json_begin_object(json, NULL);
	json_u64(json, "total", total);
	value_write_json(json, "part", value_real((double)total * scale, 15));
	json_end_object(json);
}

static void write_sides(const struct flame_data *data)
{
	struct flame_scale scale = flame_scale_of(data->view);
	json_begin_array(data->json, "sides");
	if (data->view->is_diff)
		write_side(data->json, diff_totals(data->view).before, scale.before);
	write_side(data->json, data->view->total, scale.after);
	json_end_array(data->json);
}

static void write_weights(const struct flame_data *data, struct diff_pair weights)
{
	if (data->view->is_diff)
		json_u64(data->json, NULL, weights.before);
	json_u64(data->json, NULL, weights.after);
}

static struct symfold_error *write_frames(struct flame_data *data)
{
	const struct call_tree *tree = data->tree;
	json_begin_array(data->json, "frames");
	VECTOR_FOR_EACH(node, &tree->nodes) {
		if (!flame_draws(tree, node))
			continue;
		uint32_t name = data->view->frames[node->frame].name;
		// The root is drawn as "all", and has no name to find.
		if (node->depth && !data->places[name]) {
			TRY(vector_push(&data->listed, name));
			data->places[name] = (uint32_t)data->listed.count;
		}
		json_begin_array(data->json, NULL);
		json_u64(data->json, NULL, node->depth ? data->places[name] - 1 : 0);
		json_u64(data->json, NULL, node->depth);
		write_weights(data, diff_pair_of_stacks(tree, node->stacks));
		write_weights(data, diff_pair_of_stacks(
					    tree, (struct stack_range){0, node->stacks.first}));
		json_end_array(data->json);
	}
	json_end_array(data->json);
	return NULL;
}

static struct diff_pair weights_of_name(const struct flame_data *data, uint32_t name)
{
	return diff_pair_of(data->view, name_weights_of(data->view, data->weights, name));
}

static int compare_heavier(const void *a_name, const void *b_name, void *context)
{
	const struct flame_data *data = context;
	uint32_t a = *(const uint32_t *)a_name, b = *(const uint32_t *)b_name;
	const struct view *view = data->view;
	int order = view_compare_heavier(view, name_weights_of(view, data->weights, a),
					 name_weights_of(view, data->weights, b));
	return order ?: bytes_compare(data->view->names[a], data->view->names[b]);
}

static struct symfold_error *list_hidden_names(struct flame_data *data, bool *lists_all)
{
	size_t drawn = data->drawn_count;
	for (uint32_t name = 0; name < data->view->name_count; name++) {
		struct diff_pair sum = weights_of_name(data, name);
		if (!data->places[name] && (sum.after || sum.before))
			TRY(vector_push(&data->listed, name));
	}
	size_t hidden = data->listed.count - drawn;
	if (hidden)
		qsort_r(data->listed.items + drawn, hidden, sizeof(*data->listed.items),
			compare_heavier, data);
	*lists_all = hidden <= MOST_HIDDEN_NAMES;
	data->listed.count = drawn + MIN_OF(hidden, MOST_HIDDEN_NAMES);
	return NULL;
}

// A name that is its own label needs no shorter forms. `scratch` is NULL for one that is not drawn.
static void write_shorter_forms(struct json *json, struct bytes name, struct buffer *scratch)
{
	struct name_label label = name_label_of(name);
	json_begin_array(json, NULL);
	if (label.method.size < name.size) {
		json_bytes(json, NULL, label.owner);
		json_string(json, NULL, label.joint);
		json_bytes(json, NULL, label.method);
	}
	if (label.method.size < name.size && scratch && bytes_find(name, '<') < name.size) {
		buffer_clear(scratch);
		short_name_append_shortest(scratch, name);
		json_bytes(json, NULL, buffer_bytes(scratch));
	}
	json_end_array(json);
}

static struct symfold_error *write_names(const struct flame_data *data)
{
	SCOPED_VALUE(buffer_deinit) struct buffer scratch = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer shortest = {0};
	json_begin_array(data->json, "names");
	VECTOR_FOR_EACH(name, &data->listed) {
		json_begin_array(data->json, NULL);
		struct bytes text = flame_spell(data->view->names[*name], &scratch);
		json_bytes(data->json, NULL, text);
		bool is_drawn = (size_t)(name - data->listed.items) < data->drawn_count;
		write_shorter_forms(data->json, text, is_drawn ? &shortest : NULL);
		if (data->weights)
			write_weights(data, weights_of_name(data, *name));
		json_end_array(data->json);
	}
	json_end_array(data->json);
	return buffer_check(&scratch) ?: buffer_check(&shortest);
}

struct symfold_error *flame_data_write(const struct call_tree *tree, struct monitor *monitor,
				       struct json *json)
{
	SCOPED_VALUE(flame_data_deinit) struct flame_data data = {tree, tree->list->view, json};
	TRY(ALLOCATE(data.places, data.view->name_count));
	write_sides(&data);
	TRY(write_frames(&data));
	data.drawn_count = data.listed.count;
	bool lists_all = true;
	if (tree->pruned) {
		TRY(name_weights_compute(data.view, monitor, &data.weights));
		TRY(list_hidden_names(&data, &lists_all));
	}
	TRY(write_names(&data));
	json_bool(json, "pruned", tree->pruned);
	json_bool(json, "listsAllNames", lists_all);
	return NULL;
}
