// What is being served, and what there is to choose from.
#include <inttypes.h>

#include "cache/symbol_path.h"
#include "profile/thread_state.h"
#include "query/label_list.h"
#include "query/preset.h"
#include "viewer/routes.h"
#include "write/view_report.h"

enum { MOST_CHOICES = 500 };

static void write_paths(struct json *json, const char *key, const trace_paths *paths)
{
	json_begin_array(json, key);
	VECTOR_FOR_EACH(path, paths)
		json_string(json, NULL, *path);
	json_end_array(json);
}

// The page makes a command of these, which people paste where others can read it.
static struct symfold_error *write_fixed_options(struct json *json, const given_options *options)
{
	json_begin_array(json, "options");
	VECTOR_FOR_EACH(option, options) {
		SCOPED_VALUE(buffer_deinit) struct buffer symbols = {0};
		const char *value = option->value;
		if (!strcmp(option->name, "symbols") || !strcmp(option->name, "source-server")) {
			TRY(symbol_path_drop_secrets(bytes_of_string(value), &symbols));
			value = buffer_string(&symbols);
			if (!*value)
				continue;
		}
		json_begin_object(json, NULL);
		json_string(json, "name", option->name);
		json_string(json, "value", value);
		json_end_object(json);
	}
	json_end_array(json);
	return NULL;
}

// The default load has every sampled event. One for a named event may have a further one.
static struct symfold_error *write_events(struct json *json, const struct loads *loads)
{
	SCOPED_VALUE(string_pool_deinit) struct string_pool names = {0};
	const char *default_event = NULL;
	VECTOR_FOR_EACH(load, &loads->list) {
		const struct profile *profile = (*load)->profile;
		for (size_t i = 0; !(*load)->derived && i < profile->events.count; i++) {
			const char *name = profile->events.items[i].type.name;
			uint32_t ignored;
			TRY(string_pool_intern(&names, bytes_of_string(name), &ignored));
			if (!i && (*load)->has_default_event)
				default_event = name;
		}
	}
	json_string(json, "default_event", default_event);
	json_begin_array(json, "events");
	for (size_t i = 0; i < MIN_OF(names.strings.count, MOST_CHOICES); i++)
		json_bytes(json, NULL, names.strings.items[i]);
	json_end_array(json);
	json_begin_array(json, "derived_events");
	for (size_t i = 0; loads_can_reread(loads) && derived_event_at(i); i++)
		json_string(json, NULL, derived_event_at(i)->type.name);
	json_end_array(json);
	return NULL;
}

// Whether `wall` would tell of waits, and `woken-by` of wakers. A recorder of wall time may have
// told the waits itself.
static void write_waits(struct json *json, const struct load *load)
{
	const struct activity *activity = &load->activity;
	bool has_waits = activity->has_waits;
	for (uint32_t origin = 0; !has_waits && origin < load->profile->origins.count; origin++)
		has_waits = profile_origin_state(load->profile, origin) == THREAD_WAITING;
	json_bool(json, "has_waits", has_waits);
	json_bool(json, "has_wakers", activity->has_waits && activity->has_wakers);
}

static void write_presets(struct json *json)
{
	json_begin_array(json, "presets");
	for (size_t i = 0; preset_at(i); i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", preset_at(i)->name);
		json_string(json, "summary", preset_at(i)->summary);
		json_end_object(json);
	}
	json_end_array(json);
}

// One of the lists that `search` narrows and `rows` cuts.
struct choices {
	struct pattern *search; // or NULL
	size_t most, matched;
};

// Counts the choice if the search matches its text, which is in the reply's `scratch`.
static struct symfold_error *offer(struct reply *reply, struct choices *choices, bool *is_listed)
{
	bool matches = true;
	if (choices->search)
		TRY(pattern_match(choices->search, buffer_bytes(&reply->scratch), &matches));
	*is_listed = matches && choices->matched++ < choices->most;
	return NULL;
}

static size_t count_omitted(struct choices choices)
{
	return choices.matched - MIN_OF(choices.matched, choices.most);
}

static struct symfold_error *write_threads(struct reply *reply, enum totals_key by,
					   struct choices choices)
{
	const struct view *view = reply->exploration->trace.view;
	struct json *json = &reply->json;
	SCOPED(totals_destroy) struct totals *totals = NULL;
	TRY(totals_create(view, &(struct totals_options){by}, reply->monitor, &totals));
	json_begin_array(json, by == BY_THREAD ? "threads" : "processes");
	VECTOR_FOR_EACH(row, &totals->rows) {
		const struct profile_thread *thread = totals_thread(totals, row);
		if (thread->pid == NO_ID && thread->tid == NO_ID)
			continue;
		struct bytes name =
			view->names[by == BY_THREAD && thread->name ? thread->name
								    : thread->process_name];
		uint32_t pid = thread->pid == NO_ID ? thread->tid : thread->pid;
		buffer_clear(&reply->scratch);
		buffer_printf(&reply->scratch, "%.*s %" PRIu32, BYTES_FORMAT(name),
			      by == BY_THREAD ? thread->tid : pid);
		bool is_listed;
		TRY(offer(reply, &choices, &is_listed));
		if (!is_listed)
			continue;
		json_begin_object(json, NULL);
		json_bytes(json, "name", name);
		value_write_json(json, "pid", value_id(pid));
		if (by == BY_THREAD)
			value_write_json(json, "tid", value_id(thread->tid));
		value_write_json(json, "weight", view_report_weight(view, row->inclusive[0]));
		json_end_object(json);
	}
	json_end_array(json);
	json_u64(json, by == BY_THREAD ? "threads_omitted" : "processes_omitted",
		 count_omitted(choices));
	return NULL;
}

static struct symfold_error *write_label_values(struct reply *reply,
						const struct listed_label *labels, size_t count,
						struct choices choices)
{
	struct json *json = &reply->json;
	json_begin_object(json, NULL);
	json_string(json, "key", labels->key);
	json_begin_array(json, "values");
	for (const struct listed_label *label = labels; label < labels + count; label++) {
		buffer_clear(&reply->scratch);
		buffer_printf(&reply->scratch, "%s=%s", label->key, label->value);
		bool is_listed;
		TRY(offer(reply, &choices, &is_listed));
		if (is_listed)
			json_string(json, NULL, label->value);
	}
	json_end_array(json);
	json_u64(json, "values_omitted", count_omitted(choices));
	json_end_object(json);
	return NULL;
}

static struct symfold_error *write_labels(struct reply *reply, struct choices choices)
{
	SCOPED_VALUE(label_list_deinit) struct label_list list = {0};
	TRY(label_list_add_view(&list, reply->exploration->trace.view));
	label_list_sort(&list);
	json_begin_array(&reply->json, "labels");
	size_t first = 0;
	for (size_t keys = 0; first < list.labels.count && keys < MOST_CHOICES; keys++) {
		size_t end = label_list_end_of_key(&list, first);
		TRY(write_label_values(reply, &list.labels.items[first], end - first, choices));
		first = end;
	}
	json_end_array(&reply->json);
	return NULL;
}

static struct symfold_error *write_choices(struct reply *reply)
{
	struct bytes text = bytes_of_string(reply->request->search);
	SCOPED(pattern_destroy) struct pattern *search = NULL;
	struct symfold_error *err = text.size ? pattern_compile(text, &search) : NULL;
	if (err)
		return error_wrap(err, "--search");
	struct choices choices = {
		.search = search,
		.most = reply->request->rows ? reply_most_rows(reply) : MOST_CHOICES,
	};
	TRY(write_threads(reply, BY_PROCESS, choices));
	TRY(write_threads(reply, BY_THREAD, choices));
	return write_labels(reply, choices);
}

struct symfold_error *route_profile(struct reply *reply)
{
	const struct explorer *explorer = reply->explorer;
	struct json *json = &reply->json;
	reply_begin(reply);
	write_paths(json, "traces", &explorer->trace.paths);
	json_string(json, "base",
		    explorer_is_diff(explorer) ? explorer->base.paths.items[0] : NULL);
	TRY(write_fixed_options(json, &explorer->fixed_options));
	TRY(write_events(json, &explorer->trace));
	write_waits(json, reply->exploration->trace.load);
	write_presets(json);
	TRY(write_choices(reply));
	return reply_end(reply);
}
