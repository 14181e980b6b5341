// All about one function: its callers and callees, its lines, and patterns that match it or
// its module.
#include "viewer/exact_patterns.h"
#include "viewer/routes.h"
#include "write/view_report.h"

enum { MOST_LINES = 30 };

static struct symfold_error *find_function(struct reply *reply, struct callers **out)
{
	struct bytes name = bytes_of_string(reply->request->function);
	if (!name.size)
		return error_create(ERROR_USAGE, "--function: this route needs a function's name");
	return callers_of_name(reply->view, name, reply->monitor, out);
}

static void describe_function(struct reply *reply, const struct callers *callers)
{
	reply_begin(reply);
	if (callers->focus.count)
		reply_frame(reply, callers->focus.items[0].frame);
	else
		reply_name(reply, bytes_of_string(reply->request->function));
	reply_weights(reply, "inclusive", callers->inclusive);
	reply_weights(reply, "exclusive", callers->exclusive);
}

// `matches` is by name, or NULL for all. Returns how many of those were left out.
static size_t write_neighbours(struct reply *reply, const char *key, const neighbour_list *list,
			       const bool *matches)
{
	size_t count = 0, most = reply_most_rows(reply);
	json_begin_array(&reply->json, key);
	VECTOR_FOR_EACH(row, list) {
		if ((matches && !matches[reply->view->frames[row->frame].name]) || count++ >= most)
			continue;
		json_begin_object(&reply->json, NULL);
		reply_frame(reply, row->frame);
		reply_weights(reply, "weight", row->weights);
		json_end_object(&reply->json);
	}
	json_end_array(&reply->json);
	return count - MIN_OF(count, most);
}

struct symfold_error *route_callers(struct reply *reply)
{
	SCOPED(callers_destroy) struct callers *callers = NULL;
	TRY(find_function(reply, &callers));
	SCOPED(callers_destroy) struct callers *found = NULL;
	SCOPED(free) bool *matches = NULL;
	TRY(reply_search(reply, &found));
	TRY(found ? reply_found_names(found, &matches) : NULL);
	describe_function(reply, callers);
	json_u64(&reply->json, "callers_omitted",
		 write_neighbours(reply, "callers", &callers->callers, matches));
	json_u64(&reply->json, "callees_omitted",
		 write_neighbours(reply, "callees", &callers->callees, matches));
	return reply_end(reply);
}

// A diff has no lines, so these are always those of the trace.
static struct symfold_error *write_lines(struct reply *reply, struct bytes name)
{
	const struct view *view = reply->exploration->trace.view;
	struct json *json = &reply->json;
	SCOPED(totals_destroy) struct totals *totals = NULL;
	SCOPED(free) bool *frames = NULL;
	TRY(exploration_find_frames(reply->exploration, TRACE_RUN, name, &frames));
	TRY(totals_create(view, &(struct totals_options){BY_LINE, true, frames}, reply->monitor,
			  &totals));
	size_t count = 0;
	json_begin_array(json, "lines");
	VECTOR_FOR_EACH(row, &totals->rows) {
		const struct frame *frame = &view->frames[row->example];
		if (!frame->file || !frame->line || count++ >= MOST_LINES)
			continue;
		json_begin_object(json, NULL);
		json_bytes(json, "file", view->names[frame->file]);
		json_u64(json, "line", frame->line);
		value_write_json(json, "inclusive", view_report_weight(view, row->inclusive[0]));
		value_write_json(json, "exclusive", view_report_weight(view, row->exclusive[0]));
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, "lines_omitted", count - MIN_OF(count, MOST_LINES));
	return NULL;
}

static void write_module_pattern(struct reply *reply, const struct exact_patterns *patterns)
{
	value_write_json(&reply->json, "module_pattern",
			 value_optional_text(buffer_string(&patterns->module)));
	json_bool(&reply->json, "module_is_grouped", patterns->module_is_grouped);
}

struct symfold_error *route_module(struct reply *reply)
{
	struct bytes name = bytes_of_string(reply->request->module);
	if (!name.size)
		return error_create(ERROR_USAGE, "--module: this route needs a module's name");
	SCOPED_VALUE(exact_patterns_deinit) struct exact_patterns patterns = {0};
	TRY(exact_patterns_of_module(reply->exploration, name, &patterns));
	reply_begin(reply);
	write_module_pattern(reply, &patterns);
	return reply_end(reply);
}

struct symfold_error *route_function(struct reply *reply)
{
	SCOPED(callers_destroy) struct callers *callers = NULL;
	TRY(find_function(reply, &callers));
	struct bytes name = bytes_of_string(reply->request->function);
	SCOPED_VALUE(exact_patterns_deinit) struct exact_patterns patterns = {0};
	TRY(exact_patterns_find(reply->exploration, name, &patterns));

	describe_function(reply, callers);
	value_write_json(&reply->json, "pattern",
			 value_optional_text(buffer_string(&patterns.function)));
	write_module_pattern(reply, &patterns);
	TRY(write_lines(reply, name));
	return reply_end(reply);
}
