// Walks and exports.
#include "api/handles.h"
#include "query/label_list.h"
#include "write/flame.h"
#include "write/folded.h"
#include "write/modules.h"
#include "write/pprof.h"
#include "write/speedscope.h"
#include "write/top.h"
#include "write/tree.h"

// A view, and as much as was built on it.
struct shapes {
	struct monitor *monitor;
	struct view *view;
	struct totals *totals;
	struct stack_list *list;
	struct call_tree *tree;
};

static void shapes_deinit(struct shapes *shapes)
{
	call_tree_destroy(shapes->tree);
	stack_list_destroy(shapes->list);
	totals_destroy(shapes->totals);
	view_destroy(shapes->view);
}

static struct symfold_error *build_view(struct symfold_profile *profile, struct shapes *shapes)
{
	shapes->monitor = &profile->session->monitor;
	return profile_view(profile, &shapes->view);
}

static struct symfold_error *build_totals(struct shapes *shapes, enum symfold_key key)
{
	static const enum totals_key keys[] = {
		[SYMFOLD_BY_FUNCTION] = BY_FUNCTION, [SYMFOLD_BY_MODULE] = BY_MODULE,
		[SYMFOLD_BY_LINE] = BY_LINE,	     [SYMFOLD_BY_THREAD] = BY_THREAD,
		[SYMFOLD_BY_PROCESS] = BY_PROCESS,
	};
	if ((size_t)key >= ARRAY_LENGTH(keys))
		return error_create(ERROR_USAGE, "unknown key %d", (int)key);
	return totals_create(shapes->view, &(struct totals_options){keys[key]}, shapes->monitor,
			     &shapes->totals);
}

static struct symfold_error *build_tree(struct shapes *shapes, enum symfold_direction direction)
{
	struct stack_list_options order = {.invert = direction == SYMFOLD_INVERTED};
	TRY(stack_list_create(shapes->view, &order, shapes->monitor, &shapes->list));
	return call_tree_create(shapes->list, &(struct call_tree_options){.heaviest_first = true},
				shapes->monitor, &shapes->tree);
}

static const char *name_of(const struct shapes *shapes, uint32_t frame)
{
	return (const char *)view_frame_name(shapes->view, frame).data;
}

static struct symfold_error *walk_stacks(struct shapes *shapes,
					 int (*visit)(void *, const struct symfold_stack *),
					 void *context)
{
	SCOPED_VALUE(vector_deinit) VECTOR(const char *) names = {0};
	TRY(stack_list_create(shapes->view, &(struct stack_list_options){.name_empty = true},
			      shapes->monitor, &shapes->list));
	VECTOR_FOR_EACH(stack, &shapes->list->stacks) {
		TRY(vector_resize(&names, stack->path.depth));
		for (size_t i = stack->shared; i < names.count; i++)
			names.items[i] = name_of(shapes, path_frame(stack->path, i));
		if (visit(context,
			  &(struct symfold_stack){names.items, names.count, stack->weights[0]}))
			break;
		TRY(monitor_check(shapes->monitor));
	}
	return NULL;
}

struct symfold_error *symfold_walk_stacks(struct symfold_profile *profile,
					  int (*visit)(void *, const struct symfold_stack *),
					  void *context)
{
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	return session_conclude(profile->session, build_view(profile, &shapes)
							  ?: walk_stacks(&shapes, visit, context));
}

static struct symfold_error *walk_rows(const struct shapes *shapes,
				       int (*visit)(void *, const struct symfold_row *),
				       void *context)
{
	VECTOR_FOR_EACH(row, &shapes->totals->rows) {
		if (visit(context,
			  &(struct symfold_row){(const char *)row->name.data, row->exclusive[0],
						row->inclusive[0], shapes->view->total}))
			break;
		TRY(monitor_check(shapes->monitor));
	}
	return NULL;
}

struct symfold_error *symfold_walk_table(struct symfold_profile *profile, enum symfold_key key,
					 int (*visit)(void *, const struct symfold_row *),
					 void *context)
{
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	struct symfold_error *err = build_view(profile, &shapes) ?: build_totals(&shapes, key);
	return session_conclude(profile->session, err ?: walk_rows(&shapes, visit, context));
}

struct symfold_error *symfold_walk_label_table(struct symfold_profile *profile, const char *key,
					       int (*visit)(void *, const struct symfold_row *),
					       void *context)
{
	if (!key)
		return error_create(ERROR_USAGE, "no label is named");
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	struct totals_options options = {.by = BY_LABEL, .label = key};
	struct symfold_error *err = build_view(profile, &shapes);
	err = err ?: totals_create(shapes.view, &options, shapes.monitor, &shapes.totals);
	return session_conclude(profile->session, err ?: walk_rows(&shapes, visit, context));
}

static struct symfold_error *walk_labels(const struct view *view,
					 int (*visit)(void *, const struct symfold_label *),
					 void *context)
{
	SCOPED_VALUE(label_list_deinit) struct label_list list = {0};
	TRY(label_list_add_view(&list, view));
	label_list_sort(&list);
	VECTOR_FOR_EACH(label, &list.labels) {
		if (visit(context, &(struct symfold_label){label->key, label->value}))
			break;
	}
	return NULL;
}

struct symfold_error *symfold_walk_labels(struct symfold_profile *profile,
					  int (*visit)(void *, const struct symfold_label *),
					  void *context)
{
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	struct symfold_error *err = build_view(profile, &shapes);
	return session_conclude(profile->session, err ?: walk_labels(shapes.view, visit, context));
}

struct symfold_error *symfold_walk_tree(struct symfold_profile *profile,
					enum symfold_direction direction,
					int (*visit)(void *, const struct symfold_node *),
					void *context)
{
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	struct symfold_error *err = build_view(profile, &shapes) ?: build_tree(&shapes, direction);
	for (size_t i = 0; !err && i < shapes.tree->nodes.count; i++) {
		const struct call_node *node = &shapes.tree->nodes.items[i];
		if (visit(context,
			  &(struct symfold_node){name_of(&shapes, node->frame), node->depth,
						 call_tree_exclusive(shapes.tree, node),
						 call_tree_inclusive(shapes.tree, node)}))
			break;
		err = monitor_check(shapes.monitor);
	}
	return session_conclude(profile->session, err);
}

static struct symfold_error *write_format(struct shapes *shapes, enum symfold_format format,
					  struct output *output)
{
	const struct view *view = shapes->view;
	struct monitor *monitor = shapes->monitor;
	bool is_csv = format == SYMFOLD_TABLE_CSV || format == SYMFOLD_TREE_CSV;
	enum report_format table = is_csv ? REPORT_CSV : REPORT_JSON;
	switch (format) {
	case SYMFOLD_FOLDED:
		return folded_write(view, monitor, output);
	case SYMFOLD_FLAME_SVG:
		return flame_write(view, &(struct flame_options)FLAME_DEFAULTS, monitor, output);
	case SYMFOLD_PPROF:
		return pprof_write(view, monitor, output);
	case SYMFOLD_SPEEDSCOPE:
		return speedscope_write(view, true, monitor, output);
	case SYMFOLD_TABLE_CSV:
	case SYMFOLD_TABLE_JSON:
		TRY(build_totals(shapes, SYMFOLD_BY_FUNCTION));
		return top_write(shapes->totals, 0, table, monitor, output);
	case SYMFOLD_TREE_CSV:
	case SYMFOLD_TREE_JSON:
		TRY(build_tree(shapes, SYMFOLD_TOP_DOWN));
		return tree_write(shapes->tree, (struct tree_style){table}, monitor, output);
	case SYMFOLD_MODULES_JSON:
		return modules_write(view, 0, REPORT_JSON, output);
	}
	return error_create(ERROR_USAGE, "unknown format %d", (int)format);
}

static struct symfold_error *write_to_stream(void *stream, struct bytes data)
{
	bool failed = fwrite(data.data, 1, data.size, stream) < data.size || fflush(stream);
	return failed ? error_errno("cannot write") : NULL;
}

struct symfold_error *symfold_export(struct symfold_profile *profile, enum symfold_format format,
				     FILE *stream)
{
	SCOPED_VALUE(shapes_deinit) struct shapes shapes = {0};
	SCOPED(output_destroy) struct output *output = NULL;
	TRY(output_open_sink(write_to_stream, stream, &output));
	struct symfold_error *err =
		build_view(profile, &shapes) ?: write_format(&shapes, format, output);
	return session_conclude(profile->session, err ?: output_finish(output));
}
