#include "viewer/reply.h"

#include <inttypes.h>
#include <stdio.h>

#include "query/name_label.h"
#include "query/short_name.h"
#include "viewer/frame_keys.h"
#include "write/palette.h"
#include "write/view_report.h"

enum { DEFAULT_ROWS = 200, MOST_ROWS = 5000 };

void reply_begin(struct reply *reply)
{
	struct json *json = &reply->json;
	const struct view *view = reply->view;
	const struct exploration *exploration = reply->exploration;
	json_begin_object(json, NULL);
	json_string(json, "event", view->event);
	json_string(json, "unit", view->unit);
	json_string(json, "meaning", view->meaning);
	value_write_json(json, "total", view_report_weight(view, view->total));
	if (exploration->trace.view->profile->has_counts)
		json_u64(json, "samples", view->sample_count);
	if (view->tells_waits)
		json_bool(json, "tells_waits", true);
	if (view->is_diff) {
		json_string(json, "compares", view->compares_shares ? "shares" : "weights");
		json_string(json, "unit_before", view->columns.items[DIFF_BEFORE].unit);
		value_write_json(json, "total_before",
				 view_report_weight(view, diff_totals(view).before));
	}
	json_begin_array(json, "messages");
	const struct side_view *sides[] = {&exploration->trace, &exploration->base};
	for (size_t i = 0; i < ARRAY_LENGTH(sides) && sides[i]->view; i++) {
		messages_write(&sides[i]->load->messages, NULL, i, json);
		messages_write(&sides[i]->messages, view->is_diff ? &sides[!i]->messages : NULL, i,
			       json);
	}
	json_end_array(json);
}

struct symfold_error *reply_end(struct reply *reply)
{
	json_end_object(&reply->json);
	return buffer_check(&reply->scratch);
}

static void reply_weight(struct reply *reply, const char *key, struct diff_pair pair)
{
	const struct view *view = reply->view;
	value_write_json(&reply->json, key, view_report_weight(view, pair.after));
	if (!view->is_diff)
		return;
	char longer[32];
	snprintf(longer, sizeof(longer), "%s_before", key);
	value_write_json(&reply->json, longer, view_report_weight(view, pair.before));
	snprintf(longer, sizeof(longer), "%s_change", key);
	value_write_json(&reply->json, longer, value_real(diff_change(view, pair), 4));
	double weights[] = {[BASE_RUN] = (double)pair.before / view->weight_scale,
			    [TRACE_RUN] = (double)pair.after / view->weight_scale};
	struct row_change change =
		row_test_apply(reply->test ?: &reply->exploration->function_test, weights, 0);
	snprintf(longer, sizeof(longer), "%s_significant", key);
	json_bool(&reply->json, longer, change.is_significant);
	snprintf(longer, sizeof(longer), "%s_displaced", key);
	json_bool(&reply->json, longer, change.is_displaced);
}

void reply_weights(struct reply *reply, const char *key, const uint64_t *weights)
{
	reply_weight(reply, key, diff_pair_of(reply->view, weights));
}

void reply_node_weights(struct reply *reply, const struct call_tree *tree,
			const struct call_node *node)
{
	reply->test = &reply->exploration->node_tests[reply->request->invert];
	reply_weight(reply, "inclusive", diff_pair_of_stacks(tree, node->stacks));
	reply_weight(reply, "exclusive",
		     diff_pair_of_stacks(tree, call_tree_own_stack(tree, node)));
	reply->test = NULL;
}

void reply_name(struct reply *reply, struct bytes name)
{
	json_bytes(&reply->json, "name", name);
	buffer_clear(&reply->scratch);
	short_name_append(&reply->scratch, name);
	if (buffer_size(&reply->scratch) < name.size)
		json_bytes(&reply->json, "short", buffer_bytes(&reply->scratch));
}

void reply_color(struct reply *reply, const char *key, uint32_t color)
{
	char text[16];
	snprintf(text, sizeof(text), "#%06" PRIx32, color);
	json_string(&reply->json, key, text);
}

static void write_label(struct json *json, struct bytes name)
{
	struct name_label label = name_label_of(name);
	if (label.method.size == name.size)
		return;
	json_begin_array(json, "label_parts");
	json_bytes(json, NULL, label.owner);
	json_string(json, NULL, label.joint);
	json_bytes(json, NULL, label.method);
	json_end_array(json);
}

void reply_frame(struct reply *reply, uint32_t id)
{
	static const char *const kinds[] = {
		[CODE_USER] = "user",	  [CODE_INLINED] = "inlined", [CODE_JIT] = "jit",
		[CODE_KERNEL] = "kernel", [CODE_NONE] = "marker",
	};
	const struct view *view = reply->view;
	const struct frame *frame = &view->frames[id];
	struct bytes name = view_frame_name(view, id);
	bool is_root = frame->flags & FRAME_ROOT || id == view->no_frame;
	reply_name(reply, name);
	struct bytes last_part = short_name_last_part(buffer_bytes(&reply->scratch));
	if (last_part.size < buffer_size(&reply->scratch))
		json_bytes(&reply->json, "last_part", last_part);
	if (!is_root)
		write_label(&reply->json, name);
	json_string(&reply->json, "key", frame_key_of(name).text);
	json_string(&reply->json, "kind", is_root ? "root" : kinds[palette_kind_of(view, id)]);
	const struct exploration *exploration = reply->exploration;
	uint32_t module =
		view == exploration->view ? exploration->module_of_name[frame->name] : NO_ID;
	if (module != NO_ID)
		json_bytes(&reply->json, "module", view->names[module]);
	reply_color(reply, "color", palette_color(NULL, view, id));
}

void frame_list_deinit(struct frame_list *list)
{
	vector_deinit(&list->frames);
	map_deinit(&list->places);
}

struct symfold_error *reply_frame_index(struct reply *reply, const char *key,
					struct frame_list *list, uint32_t id)
{
	const struct frame *frame = &reply->view->frames[id];
	uint64_t *place_plus_one;
	TRY(map_slot(&list->places, map_key(frame->flags, frame->name), &place_plus_one));
	if (!*place_plus_one) {
		TRY(vector_push(&list->frames, id));
		*place_plus_one = list->frames.count;
	}
	json_u64(&reply->json, key, *place_plus_one - 1);
	return NULL;
}

void reply_drawn_frame(struct reply *reply, uint32_t id)
{
	reply_frame(reply, id);
	if (reply->view->tells_waits)
		reply_color(reply, "wait_color", palette_color_of_wait(reply->view, id));
}

void reply_when(struct reply *reply, const struct when *when)
{
	if (!when)
		return;
	json_string(&reply->json, "when", when->text);
	value_write_json(&reply->json, "first_ms", value_ms(when->first_ns));
	value_write_json(&reply->json, "last_ms", value_ms(when->last_ns));
}

size_t reply_most_rows(const struct reply *reply)
{
	return MIN_OF(reply->request->rows ?: DEFAULT_ROWS, MOST_ROWS);
}

struct symfold_error *reply_search(struct reply *reply, struct callers **out)
{
	struct bytes text = bytes_of_string(reply->request->search);
	if (!text.size)
		return NULL;
	SCOPED(pattern_destroy) struct pattern *pattern = NULL;
	struct symfold_error *err =
		pattern_compile(text, &pattern)
			?: callers_of_pattern(reply->view, pattern, reply->monitor, out);
	return err ? error_wrap(err, "--search") : NULL;
}

struct symfold_error *reply_found_names(const struct callers *found, bool **out)
{
	TRY(ALLOCATE(*out, found->view->name_count));
	VECTOR_FOR_EACH(match, &found->focus)
		(*out)[found->view->frames[match->frame].name] = true;
	return NULL;
}
