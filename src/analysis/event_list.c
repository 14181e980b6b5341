#include "analysis/event_list.h"

#include "base/text.h"

bool event_query_wants_images(const struct event_query *query)
{
	VECTOR_FOR_EACH(type, &query->types) {
		if (!strcasecmp(*type, EVENT_LIST_IMAGES))
			return true;
	}
	return false;
}

static bool contains(struct bytes text, const char *part_text)
{
	struct bytes part = bytes_of_string(part_text);
	for (; text.size >= part.size; text = bytes_skip(text, 1)) {
		if (bytes_equal_ignoring_case(bytes_head(text, part.size), part))
			return true;
	}
	return false;
}

static bool has_text(const struct event_query *query, struct bytes value)
{
	VECTOR_FOR_EACH(text, &query->texts) {
		if (contains(value, *text))
			return true;
	}
	return false;
}

static bool has_address(const struct event_query *query, uint64_t address)
{
	return address >= query->first_address && address <= query->last_address;
}

// Each format has its own name for a sample.
static bool answers_to(const struct event_type *type, const char *part)
{
	return contains(bytes_of_string(type->name), part) ||
	       (type->sampled && !strcasecmp(part, "sample"));
}

static struct symfold_error *judge_type(struct event_list *list, uint32_t type, bool *wanted)
{
	const struct trace *trace = list->analysis.trace;
	if (type >= list->verdicts.count)
		TRY(vector_resize(&list->verdicts, trace->types.count));
	enum type_verdict *verdict = &list->verdicts.items[type];
	if (*verdict == TYPE_UNJUDGED) {
		*verdict = list->query->types.count ? TYPE_UNWANTED : TYPE_WANTED;
		for (size_t i = 0; i < list->query->types.count; i++) {
			if (answers_to(&trace->types.items[type], list->query->types.items[i])) {
				*verdict = TYPE_WANTED;
				list->type_found.items[i] = true;
			}
		}
	}
	*wanted = *verdict == TYPE_WANTED;
	return NULL;
}

static bool record_matches(const struct event_query *query, const struct event *event)
{
	bool text_found = !query->texts.count, address_found = !query->has_address;
	for (size_t i = 0; i < event->record.field_count && !(text_found && address_found); i++) {
		const struct event_field *field = &event->record.fields[i];
		uint64_t address;
		text_found |= has_text(query, field->value);
		address_found |= field->form == FIELD_ADDRESS &&
				 text_parse_hex(field->value, &address) &&
				 has_address(query, address);
	}
	for (size_t i = 0; event->stack.addresses && i < event->stack.depth && !address_found; i++)
		address_found = has_address(query, event->stack.addresses[i]);
	return text_found && address_found;
}

static bool image_matches(const struct event_query *query, const struct image_event *image,
			  const struct module *module)
{
	bool overlaps = image->start <= query->last_address &&
			saturating_add(image->start, image->size) > query->first_address;
	return (!query->texts.count || has_text(query, bytes_of_string(module->path))) &&
	       (!query->has_address || overlaps);
}

static const char *process_name(const struct analysis *analysis, const struct event *event)
{
	const struct process_table *table = analysis->processes;
	uint32_t process = NO_ID;
	if (event->pid != NO_ID) {
		process = map_find_id(&table->current_process, event->pid);
	} else if (event->tid != NO_ID) {
		// Text from `perf script` has only the thread.
		uint32_t thread = map_find_id(&table->current_thread, map_key(NO_ID, event->tid));
		uint32_t name = thread == NO_ID ? 0 : table->threads.items[thread].name;
		return string_pool_text(&analysis->trace->strings, name);
	}
	return string_pool_text(&analysis->trace->strings,
				process == NO_ID ? 0 : table->processes.items[process].name);
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	struct event_list *list = SINK_OWNER(sink, struct event_list, analysis.sink);
	const struct trace *trace = list->analysis.trace;
	struct listed_event listed = {.event = event, .trace = list->analysis.trace_number};
	bool wanted;
	if (event->kind == EVENT_IMAGE) {
		list->type_found.items[0] = list->trace_has_images = true;
		listed.module = &trace->modules.items[event->image.module];
		wanted = image_matches(list->query, &event->image, listed.module);
	} else if (event->kind == EVENT_MANAGED_MODULE) {
		// They stand in where the trace does not list the files that were mapped.
		list->type_found.items[0] = true;
		wanted = !list->trace_has_images && !list->query->has_address &&
			 (!list->query->texts.count || has_text(list->query, event->assembly.name));
	} else if (trace->stacks_only) {
		return error_create(ERROR_UNSUPPORTED, "%s input has stacks, but no events to list",
				    trace->format);
	} else {
		listed.type = trace->types.items[event->type].name;
		TRY(judge_type(list, event->type, &wanted));
		wanted = wanted && record_matches(list->query, event);
	}
	if (wanted)
		TRY(analysis_selects(&list->analysis, event, &wanted));
	if (!wanted)
		return NULL;
	if (list->query->limit && list->count == list->query->limit) {
		list->was_cut = true;
		return error_create(ERROR_STOP, "enough events");
	}
	list->count++;
	listed.process = process_name(&list->analysis, event);
	return list->take(list->context, &listed);
}

static struct symfold_error *end(struct analysis *analysis)
{
	struct event_list *list = SINK_OWNER(analysis, struct event_list, analysis);
	// A list that was cut has not read all the gaps.
	analysis->trace->events_lost = MAX_OF(analysis->trace->events_lost, analysis->events_lost);
	coverage_add(&list->coverage, analysis->trace, analysis->selection);
	list->verdicts.count = 0;
	list->trace_has_images = false;
	return NULL;
}

struct symfold_error *event_list_init(struct event_list *list)
{
	bool images = event_query_wants_images(list->query);
	if (images && list->query->types.count > 1)
		return error_create(ERROR_USAGE,
				    "--type " EVENT_LIST_IMAGES " must be the only type");
	list->analysis = (struct analysis){
		.sink = {.kinds = images ? EVENT_BIT(EVENT_IMAGE) | EVENT_BIT(EVENT_MANAGED_MODULE)
					 : EVENT_BIT(EVENT_RECORD),
			 .wants_fields = !images,
			 .consume = consume,
			 .ignores_stacks = images},
		.prefers_names_first = true,
		.end = end,
	};
	return vector_resize(&list->type_found, list->query->types.count);
}

void event_list_deinit(struct event_list *list)
{
	vector_deinit(&list->type_found);
	vector_deinit(&list->verdicts);
}
