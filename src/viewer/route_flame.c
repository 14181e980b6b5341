// The frames of the flame graph that are wide enough to see.
#include "base/text.h"
#include "viewer/frame_keys.h"
#include "viewer/routes.h"
#include "write/palette.h"
#include "write/view_report.h"

enum { DEFAULT_WIDTH = 1200, MOST_NODES = 20000, MOST_LEVELS = 2000 };

// From the root to the node that fills the width.
typedef VECTOR(struct stack_node) zoom_path;

// A key that leads nowhere is skipped, so a zoom outlives the folding of a frame above it.
static struct symfold_error *follow_zoom(const struct stack_list *list, const char *zoom,
					 zoom_path *out)
{
	SCOPED_VALUE(frame_keys_deinit) struct frame_keys keys = {list};
	TRY(vector_push(out, stack_list_root(list)));
	for (struct bytes rest = bytes_of_string(zoom); rest.size;) {
		struct stack_node child;
		TRY(frame_keys_child(&keys, *vector_last(out), "zoom", text_split(&rest, '.'),
				     &child));
		if (child.stacks.first < child.stacks.end)
			TRY(vector_push(out, child));
	}
	return NULL;
}

// As in the SVG: the change relative to the frame's width.
static uint32_t color_of_change(const struct view *diff, struct diff_pair sum)
{
	double after = (double)sum.after, before = (double)sum.before;
	if (diff->compares_shares) {
		after /= (double)MAX_OF(diff->total, 1);
		before /= (double)MAX_OF(diff_totals(diff).before, 1);
	}
	return palette_color_of_change(after + before > 0 ? (after - before) / (after + before)
							  : 0);
}

static struct symfold_error *write_nodes(struct reply *reply, const struct call_tree *tree,
					 const zoom_path *path, struct frame_list *frames)
{
	const struct view *view = reply->view;
	struct json *json = &reply->json;
	json_begin_array(json, "nodes");
	for (size_t i = 0; i < tree->nodes.count; i++) {
		struct call_node node = tree->nodes.items[i];
		// The tree knows only the zoomed part of the nodes above the zoom.
		if (i < path->count)
			node.stacks = path->items[i].stacks;
		json_begin_object(json, NULL);
		json_u64(json, "depth", node.depth);
		TRY(reply_frame_index(reply, "frame", frames, node.frame));
		reply_node_weights(reply, tree, &node);
		struct not_running states = stack_list_not_running(tree->list, node.stacks);
		if (view->tells_waits)
			value_write_json(json, "waiting", view_report_weight(view, states.waiting));
		if (states.unknown)
			value_write_json(json, "unknown", view_report_weight(view, states.unknown));
		if (view->is_diff)
			reply_color(reply, "color",
				    color_of_change(view, diff_pair_of_stacks(tree, node.stacks)));
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

static struct symfold_error *write_frames(struct reply *reply, const u32_vector *frames,
					  const struct callers *found)
{
	const struct view *view = reply->view;
	struct json *json = &reply->json;
	SCOPED(free) bool *matches = NULL;
	if (found) {
		TRY(reply_found_names(found, &matches));
		reply_weights(reply, "matched", found->inclusive);
	}
	json_begin_array(json, "frames");
	VECTOR_FOR_EACH(frame, frames) {
		json_begin_object(json, NULL);
		reply_drawn_frame(reply, *frame);
		if (matches)
			json_bool(json, "matches", matches[view->frames[*frame].name]);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

struct symfold_error *route_flame(struct reply *reply)
{
	const struct request *request = reply->request;
	SCOPED(callers_destroy) struct callers *found = NULL;
	TRY(reply_search(reply, &found));
	const struct stack_list *list;
	TRY(exploration_list(reply->exploration, request->invert, reply->monitor, &list));
	SCOPED_VALUE(vector_deinit) zoom_path path = {0};
	TRY(follow_zoom(list, request->zoom, &path));
	const struct stack_node *zoom = vector_last(&path);
	struct call_tree_options options = {
		.least_share = 1.0 / (request->width ?: DEFAULT_WIDTH),
		.most_depth = zoom->depth + MOST_LEVELS,
		.most_nodes = zoom->depth + MOST_NODES,
		.heaviest_first = true,
		.range = &zoom->stacks,
	};
	SCOPED(call_tree_destroy) struct call_tree *tree = NULL;
	TRY(call_tree_create(list, &options, reply->monitor, &tree));

	reply_begin(reply);
	json_u64(&reply->json, "zoom_depth", MIN_OF(zoom->depth, tree->nodes.count - 1));
	SCOPED_VALUE(frame_list_deinit) struct frame_list drawn = {0};
	TRY(write_nodes(reply, tree, &path, &drawn));
	TRY(write_frames(reply, &drawn.frames, found));
	return reply_end(reply);
}
