#include "profile/profile_builder.h"

#include "profile/naming.h"

enum { FRACTION_SCALE = 1000 };

// An event as one trace has it.
struct event_source {
	struct event_type type;
	const char *trace_name;
	bool lacks_counts;
};

struct profile_builder {
	struct profile_options options;
	struct profile *profile;
	struct profile_tables tables;
	VECTOR(struct event_source) first_sources; // for each of the profile's events
	uint32_t process_count;
	struct map thousandths_of_row;
	bool lacks_times;
};

// One collector on its way into the profile.
struct addition {
	struct profile_builder *builder;
	struct collector *collector;
	u32_vector event_of_type; // NO_ID for a type that is left out
	u32_vector new_row_of_row;
	u32_vector new_origin_plus_one;
	struct map profile_thread_of_key;
};

static void addition_deinit(struct addition *addition)
{
	vector_deinit(&addition->event_of_type);
	vector_deinit(&addition->new_row_of_row);
	vector_deinit(&addition->new_origin_plus_one);
	map_deinit(&addition->profile_thread_of_key);
}

struct symfold_error *profile_builder_create(struct profile_options options,
					     struct profile_builder **out)
{
	SCOPED(profile_builder_destroy) struct profile_builder *builder = NULL;
	TRY(ALLOCATE(builder, 1));
	TRY(profile_create(&builder->profile));
	builder->options = options;
	builder->tables = (struct profile_tables){.profile = builder->profile,
						  .names_only = options.names_only};
	*out = TAKE(builder);
	return NULL;
}

void profile_builder_destroy(struct profile_builder *builder)
{
	if (!builder)
		return;
	profile_tables_deinit(&builder->tables);
	vector_deinit(&builder->first_sources);
	map_deinit(&builder->thousandths_of_row);
	profile_destroy(builder->profile);
	free(builder);
}

static struct symfold_error *keep_text(struct profile_builder *builder, const char **text)
{
	uint32_t id;
	TRY(profile_tables_text(&builder->tables, bytes_of_string(*text), &id));
	*text = profile_text(builder->profile, id);
	return NULL;
}

// What is added up under `--weight samples`. An input without counts has only its weights.
static struct event_type counted_type(const struct event_source *source)
{
	struct event_type count = {.name = source->type.name};
	event_type_complete(&count);
	return source->lacks_counts ? source->type : count;
}

static struct symfold_error *check_sum(const struct event_source *first,
				       const struct event_source *added, bool counts_only)
{
	struct event_type first_count = counted_type(first), added_count = counted_type(added);
	bool counts_add = first->lacks_counts == added->lacks_counts &&
			  event_type_adds_to(&first_count, &added_count);
	if (counts_only ? counts_add : event_type_adds_to(&first->type, &added->type))
		return NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	buffer_printf(&text, "%s holds ", first->trace_name);
	event_type_describe(counts_only ? &first_count : &first->type, &text);
	buffer_printf(&text, " and %s holds ", added->trace_name);
	event_type_describe(counts_only ? &added_count : &added->type, &text);
	TRY(buffer_check(&text));
	const char *advice = "choose an event that both have with --event";
	if (first->type.quantity == QUANTITY_UNKNOWN || added->type.quantity == QUANTITY_UNKNOWN)
		advice = "write the trace as folded text in the same unit first, and sum the texts";
	return error_create(ERROR_UNSUPPORTED, "%s, which do not add up; %s%s",
			    buffer_string(&text), advice,
			    counts_add ? ", or count samples with --weight samples" : "");
}

// A chosen event has its place at `index`. Any other is sought by name from there on.
static struct symfold_error *map_event(struct addition *addition, uint32_t type_id, uint32_t index,
				       bool chosen)
{
	struct profile_builder *builder = addition->builder;
	struct profile *profile = builder->profile;
	const struct trace *trace = addition->collector->trace;
	struct event_source added = {trace->types.items[type_id], trace->name, trace->lacks_counts};
	TRY(keep_text(builder, &added.type.name));
	TRY(keep_text(builder, &added.type.unit));
	TRY(keep_text(builder, &added.type.meaning));

	while (!chosen && index < profile->events.count &&
	       profile->events.items[index].type.name != added.type.name)
		index++;
	addition->event_of_type.items[type_id] = index;
	if (index >= profile->events.count) {
		TRY(keep_text(builder, &added.trace_name));
		TRY(vector_push(&builder->first_sources, added));
		return vector_push(&profile->events, (struct profile_event){added.type});
	}
	const struct event_source *first = &builder->first_sources.items[index];
	profile->events.items[index].has_only_counts |=
		!event_type_adds_to(&first->type, &added.type);
	return check_sum(first, &added, builder->options.counts_only);
}

static struct symfold_error *map_events(struct addition *addition, const u32_vector *chosen)
{
	const struct collector *collector = addition->collector;
	for (size_t type = 0; type < collector->trace->types.count; type++)
		TRY(vector_push(&addition->event_of_type, NO_ID));
	uint32_t count = (uint32_t)chosen->count;
	for (uint32_t i = 0; i < count; i++)
		TRY(map_event(addition, chosen->items[i], i, true));
	for (uint32_t type = 0; type < collector->trace->types.count; type++) {
		if (addition->builder->options.all_events && count &&
		    addition->event_of_type.items[type] == NO_ID &&
		    collector_type_samples(collector, type))
			TRY(map_event(addition, type, count, false));
	}
	return NULL;
}

// Some processes are named only at the end of their trace, and the default event is known
// only then, so some rows were summed in vain.
static struct symfold_error *drop_unwanted_rows(struct addition *addition)
{
	struct collector *collector = addition->collector;
	const struct replay *replay = collector->replay;
	size_t first = addition->builder->profile->rows.count, kept = 0;
	if (first + collector->summed.rows.count >= NO_ID)
		return error_create(ERROR_LIMIT, "too many distinct stacks");
	SCOPED(free) bool *keeps_origin = NULL;
	TRY(ALLOCATE(keeps_origin, replay->origins.count));
	for (uint32_t origin = 0; origin < replay->origins.count; origin++)
		keeps_origin[origin] = replay_keeps_origin(replay, origin);
	VECTOR_FOR_EACH(row, &collector->summed.rows) {
		bool wanted = addition->event_of_type.items[row->type] != NO_ID &&
			      keeps_origin[row->origin];
		TRY(vector_push(&addition->new_row_of_row,
				wanted ? (uint32_t)(first + kept) : NO_ID));
		if (wanted)
			collector->summed.rows.items[kept++] = *row;
	}
	collector->summed.rows.count = kept;
	return NULL;
}

static struct symfold_error *copy_text(struct addition *addition, uint32_t text, uint32_t *out)
{
	return profile_tables_text(&addition->builder->tables,
				   string_pool_bytes(&addition->collector->trace->strings, text),
				   out);
}

static struct symfold_error *add_thread(struct addition *addition, const struct origin *origin)
{
	struct profile_tables *tables = &addition->builder->tables;
	const struct process_table *table = &addition->collector->replay->processes;
	const struct thread *thread = &table->threads.items[origin->thread];
	const struct process *process = &table->processes.items[thread->process];
	struct profile_thread added = {
		.pid = process->pid,
		.tid = thread->tid,
		.process = addition->builder->process_count + thread->process,
	};
	TRY(copy_text(addition, origin->command, &added.command));
	TRY(copy_text(addition, origin->command ?: thread->name, &added.name));
	TRY(copy_text(addition, origin->process_name, &added.program_name));
	TRY(copy_text(addition, process->name ?: origin->command, &added.process_name));
	if (!added.process_name)
		TRY(profile_tables_text(tables, BYTES_LITERAL("unknown"), &added.process_name));
	if (!table->trace->stacks_only)
		added.root_name = added.command ?: added.program_name ?: added.process_name;
	return vector_push(&tables->profile->threads, added);
}

static struct symfold_error *add_labels(struct addition *addition, uint32_t id, uint32_t *out)
{
	struct label_set set = label_sets_get(&addition->collector->trace->labels, id);
	SCOPED_VALUE(vector_deinit) VECTOR(struct label) labels = {0};
	TRY(vector_append(&labels, set.items, set.count));
	VECTOR_FOR_EACH(label, &labels) {
		TRY(copy_text(addition, label->key, &label->key));
		TRY(copy_text(addition, label->value, &label->value));
		TRY(copy_text(addition, label->unit, &label->unit));
	}
	return label_sets_intern(&addition->builder->profile->labels, labels.items, labels.count,
				 out);
}

static struct symfold_error *add_origin(struct addition *addition, struct origin origin)
{
	struct profile *profile = addition->builder->profile;
	const struct process_table *table = &addition->collector->replay->processes;
	uint32_t process = table->threads.items[origin.thread].process;
	origin.process_name = origin.process_name ?: table->processes.items[process].first_name;
	uint64_t *thread_plus_one;
	TRY(map_slot(&addition->profile_thread_of_key,
		     hash_pair(origin.thread, map_key(origin.command, origin.process_name)),
		     &thread_plus_one));
	if (!*thread_plus_one) {
		TRY(add_thread(addition, &origin));
		*thread_plus_one = profile->threads.count;
	}
	struct profile_origin added = {.thread = (uint32_t)*thread_plus_one - 1};
	TRY(add_labels(addition, origin.labels, &added.labels));
	return vector_push(&profile->origins, added);
}

static struct symfold_error *add_rows(struct addition *addition)
{
	struct profile *profile = addition->builder->profile;
	const struct collector *collector = addition->collector;
	uint32_t first_stack = (uint32_t)stack_table_count(&profile->stacks);
	TRY(vector_reserve(&profile->rows, collector->summed.rows.count));
	TRY(vector_resize(&addition->new_origin_plus_one, collector->replay->origins.count));
	VECTOR_FOR_EACH(row, &collector->summed.rows) {
		uint32_t *origin_plus_one = &addition->new_origin_plus_one.items[row->origin];
		if (!*origin_plus_one) {
			TRY(add_origin(addition, collector->replay->origins.items[row->origin]));
			*origin_plus_one = (uint32_t)profile->origins.count;
		}
		if (row->weight_thousandths)
			TRY(map_set(&addition->builder->thousandths_of_row, profile->rows.count,
				    row->weight_thousandths));
		uint64_t whole =
			saturating_add(row->weight, row->weight_thousandths / FRACTION_SCALE);
		profile->rows.items[profile->rows.count++] = (struct profile_row){
			.event = addition->event_of_type.items[row->type],
			.origin = *origin_plus_one - 1,
			.stack = first_stack + row->stack,
			.weight = row->weight,
			.count = collector->trace->lacks_counts ? whole : row->count,
		};
	}
	return NULL;
}

static struct symfold_error *take_stacks(struct stack_table *into, struct stack_table *from)
{
	if (!stack_table_count(into)) {
		stack_table_deinit(into);
		*into = *from;
		*from = (struct stack_table){0};
		return NULL;
	}
	if (stack_table_count(into) + stack_table_count(from) >= NO_ID)
		return error_create(ERROR_LIMIT, "too many distinct stacks");
	VECTOR_FOR_EACH(end, &from->ends)
		TRY(vector_push(&into->ends, into->frames.count + *end));
	return vector_append(&into->frames, from->frames.items, from->frames.count);
}

static struct symfold_error *take_samples(struct addition *addition)
{
	sample_log *into = &addition->builder->profile->samples;
	sample_log *from = &addition->collector->summed.samples;
	sample_log_renumber(from, addition->new_row_of_row.items);
	sample_log_sort(from);
	if (into->count)
		return vector_append(into, from->items, from->count);
	vector_deinit(into);
	*into = *from;
	*from = (sample_log){0};
	return NULL;
}

struct symfold_error *profile_builder_add(struct profile_builder *builder,
					  struct collector *collector, const u32_vector *types)
{
	SCOPED_VALUE(addition_deinit) struct addition addition = {builder, collector};
	struct profile *profile = builder->profile;
	const struct trace *trace = collector->trace;
	TRY(map_events(&addition, types));
	TRY(drop_unwanted_rows(&addition));
	TRY(naming_run(collector, &builder->tables, builder->options.drops_inlines,
		       builder->options.jobs));
	TRY(add_rows(&addition));
	TRY(take_stacks(&profile->stacks, &collector->summed.stacks));
	TRY(take_samples(&addition));

	builder->process_count += (uint32_t)collector->replay->processes.processes.count;
	builder->lacks_times |= trace->lacks_times;
	profile->has_counts &= !trace->lacks_counts;
	profile->damaged |= trace->damaged;
	profile->duration_ns = MAX_OF(profile->duration_ns, trace->duration_ns);
	if (trace->start_unix_ns)
		profile->start_unix_ns =
			MIN_OF(profile->start_unix_ns ?: INT64_MAX, trace->start_unix_ns);
	return NULL;
}

static struct symfold_error *settle_weights(struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	SCOPED_VALUE(vector_deinit) u64_vector totals = {0};
	TRY(vector_resize(&totals, profile->events.count));
	if (builder->thousandths_of_row.entries.count)
		profile->weight_scale = FRACTION_SCALE;
	for (size_t i = 0; i < profile->rows.count; i++) {
		struct profile_row *row = &profile->rows.items[i];
		const uint64_t *thousandths = map_find(&builder->thousandths_of_row, i);
		if (__builtin_mul_overflow(row->weight, profile->weight_scale, &row->weight))
			row->weight = UINT64_MAX;
		row->weight = saturating_add(row->weight, thousandths ? *thousandths : 0);
		totals.items[row->event] = saturating_add(totals.items[row->event], row->weight);
		if (totals.items[row->event] == UINT64_MAX)
			return error_create(ERROR_LIMIT, "the weights add up to more than 64 bits");
	}
	return NULL;
}

struct symfold_error *profile_builder_finish(struct profile_builder *builder, struct profile **out)
{
	TRY(settle_weights(builder));
	if (builder->lacks_times)
		vector_deinit(&builder->profile->samples);
	*out = TAKE(builder->profile);
	return NULL;
}
