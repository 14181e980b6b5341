#include "write/firefox.h"

#include "read/gecko/conventions.h"
#include "write/exported_names.h"
#include "write/firefox_columns.h"
#include "write/firefox_markers.h"
#include "write/gzip.h"

enum { GZIP_LEVEL = 6, SHORTEST_INTERVAL_NS = 1000 };
// The raw format's version at the time of GECKO_EXPORT_VERSION. It is required, but not used.
enum { RAW_VERSION = 34 };

// The Firefox Profiler takes the grey one as its default.
static const struct {
	const char *name, *color;
} categories[FIREFOX_CATEGORY_COUNT] = {
	[FIREFOX_OTHER] = {"Other", "grey"},
	[FIREFOX_NATIVE] = {"Native", "yellow"},
	[FIREFOX_KERNEL] = {"Kernel", "orange"},
	[FIREFOX_JIT] = {"JIT", "green"},
	[FIREFOX_PRECOMPILED] = {"Precompiled", "blue"},
	[FIREFOX_INTERPRETED] = {"Interpreted", "purple"},
	[FIREFOX_GC] = {"GC", "red"},
};

// Threads are tracks there, so root frames are left out if they only repeat the threads' names.
// A stack that filters have emptied needs its root, or the Firefox Profiler would not count it.
static bool has_own_roots(const struct view *view)
{
	VECTOR_FOR_EACH(row, &view->rows) {
		uint32_t name = view->profile->threads.items[row->thread].root_name;
		if (row->root == NO_ID || !stack_table_get(view->stacks, row->stack).depth ||
		    !is_root_named(view_frame_name(view, row->root), view->names[name]))
			return true;
	}
	return false;
}

static int64_t interval_of(const struct firefox_threads *threads)
{
	const struct view *view = threads->tables->view;
	if (!threads->has_times || !quantity_is_time(view->quantity) || !view->sample_count)
		return FIREFOX_NS_PER_MS;
	return (int64_t)MIN_OF(MAX_OF(view->total / view->sample_count, SHORTEST_INTERVAL_NS),
			       INT64_MAX);
}

static void write_labels(const struct firefox_threads *threads, struct json *json)
{
	const struct view *view = threads->tables->view;
	json_begin_array(json, "labels");
	VECTOR_FOR_EACH(entry, &threads->label_sets.entries) {
		struct label_set set = label_sets_get(&view->profile->labels, (uint32_t)entry->key);
		json_begin_array(json, NULL);
		for (const struct label *label = set.items; label < set.items + set.count;
		     label++) {
			json_begin_object(json, NULL);
			json_bytes(json, "key", view->names[label->key]);
			if (label->is_number) {
				json_raw(json, "number", profile_text(view->profile, label->value));
				json_bytes(json, "unit", view->names[label->unit]);
			} else {
				json_bytes(json, "text", view->names[label->value]);
			}
			json_end_object(json);
		}
		json_end_array(json);
	}
	json_end_array(json);
}

static void write_extras(const struct firefox_threads *threads, struct json *json)
{
	const struct view *view = threads->tables->view;
	const struct profile *profile = view->profile;
	json_begin_object(json, GECKO_EXTRAS);
	json_string(json, "event", view->event);
	json_string(json, "quantity", pprof_quantity_words[view->quantity]);
	json_string(json, "unit", view->unit);
	json_string(json, "meaning", view->meaning);
	json_bool(json, "followsCpu",
		  profile->events.count && profile->events.items[0].type.follows_cpu);
	json_bool(json, "hasTimes", threads->has_times);
	json_bool(json, "hasCounts", profile->has_counts);
	json_bool(json, "hasOwnRoots", threads->tables->has_own_roots);
	firefox_time(json, "duration", threads->has_times ? view->end_ns : profile->duration_ns);
	write_labels(threads, json);
	json_end_object(json);
}

// What the Firefox Profiler's own panel shows, since it calls every count a sample.
static void write_description(const struct firefox_threads *threads, struct json *json)
{
	const struct view *view = threads->tables->view;
	const char *entries[][2] = {
		{"Event", view->event},
		{"Weights", *view->meaning ? view->meaning : view->unit},
		{"Times", threads->has_times ? "as recorded" : "made up, since the input had none"},
	};
	json_begin_array(json, "extra");
	json_begin_object(json, NULL);
	json_string(json, "label", "Samples");
	json_begin_array(json, "entries");
	for (size_t i = 0; i < ARRAY_LENGTH(entries); i++) {
		json_begin_object(json, NULL);
		json_string(json, "label", entries[i][0]);
		json_string(json, "format", "string");
		json_string(json, "value", entries[i][1]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
}

static void write_categories(struct json *json)
{
	json_begin_array(json, "categories");
	for (size_t i = 0; i < ARRAY_LENGTH(categories); i++) {
		json_begin_object(json, NULL);
		json_string(json, "name", categories[i].name);
		json_string(json, "color", categories[i].color);
		json_raw(json, "subcategories", "[\"Other\"]");
		json_end_object(json);
	}
	json_end_array(json);
}

static void write_meta(const struct firefox_threads *threads, struct json *json)
{
	const struct view *view = threads->tables->view;
	const struct firefox_thread *busiest = threads->list.items;
	VECTOR_FOR_EACH(thread, &threads->list)
		busiest = thread->weight > busiest->weight ? thread : busiest;
	json_begin_object(json, "meta");
	json_u64(json, "preprocessedProfileVersion", GECKO_EXPORT_VERSION);
	json_u64(json, "version", RAW_VERSION);
	json_bytes(json, "product",
		   busiest ? view->names[busiest->owner.process_name] : BYTES_LITERAL("unknown"));
	json_string(json, "importedFrom", "symfold");
	firefox_time(json, "interval", interval_of(threads));
	firefox_time(json, "startTime", view->profile->start_unix_ns);
	firefox_time(json, "profilingStartTime", threads->first_ns);
	// A sample at the very end of the range would not be shown.
	firefox_time(json, "profilingEndTime",
		     saturating_add_ns(threads->last_ns, interval_of(threads)));
	json_u64(json, "processType", 0);
	json_u64(json, "stackwalk", 1);
	// With this, the Firefox Profiler sends the libraries' identities to no symbol server.
	json_bool(json, "symbolicated", true);
	json_bool(json, "symbolicationNotSupported", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_bool(json, "sourceCodeIsNotOnSearchfox", true);
	json_raw(json, "sampleUnits",
		 "{\"time\": \"ms\", \"eventDelay\": \"ms\", \"threadCPUDelta\": \"µs\"}");
	if (busiest)
		FIREFOX_COLUMN(json, "initialSelectedThreads", i, 1,
			       output_u64(json->output, busiest - threads->list.items));
	write_categories(json);
	firefox_markers_write_schema(json);
	write_description(threads, json);
	write_extras(threads, json);
	json_end_object(json);
}

static struct symfold_error *write_json(const struct firefox_export *export,
					struct monitor *monitor, struct output *output)
{
	SCOPED_VALUE(firefox_tables_deinit)
	struct firefox_tables tables = {.view = export->view,
					.has_own_roots = has_own_roots(export->view)};
	SCOPED_VALUE(firefox_threads_deinit)
	struct firefox_threads threads = {
		.tables = &tables, .activity = export->activity, .selection = export->selection};
	TRY(firefox_tables_fill(&tables, monitor));
	TRY(firefox_threads_fill(&threads));

	struct json json = {output};
	json_begin_object(&json, NULL);
	write_meta(&threads, &json);
	TRY(firefox_tables_write(&tables, &json));
	TRY(firefox_threads_write(&threads, monitor, &json));
	json_end_object(&json);
	return NULL;
}

struct symfold_error *firefox_write(const struct firefox_export *export, struct monitor *monitor,
				    struct output *output)
{
	if (!export->is_compressed)
		return write_json(export, monitor, output);
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED(output_destroy) struct output *plain = NULL;
	TRY(output_open_buffer(&text, &plain));
	TRY(write_json(export, monitor, plain));
	TRY(output_finish(plain));
	return gzip_write(buffer_bytes(&text), GZIP_LEVEL, export->view->jobs, monitor, output);
}
