#include "read/etl/survey.h"

#include "base/text.h"
#include "read/etl/merge.h"

enum { COMPUTER_NAME_OFFSET = 20 };

void etl_survey_deinit(struct etl_survey *survey)
{
	etl_stacks_deinit(&survey->stacks);
	etl_images_deinit(&survey->images);
	etl_tasks_deinit(&survey->tasks);
	etl_samplers_deinit(&survey->samplers);
	etl_catalog_deinit(&survey->catalog);
	etl_batches_deinit(&survey->batches);
}

static struct symfold_error *note_computer(struct trace *trace, const struct etl_record *record)
{
	struct cursor cursor = cursor_over(bytes_skip(record->payload, COMPUTER_NAME_OFFSET));
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	text_append_utf16(&name, cursor_utf16_string(&cursor));
	TRY(buffer_check(&name));
	return trace_keep_text(trace, buffer_bytes(&name), &trace->host);
}

static struct symfold_error *note(void *context, const struct etl_record *record)
{
	struct etl_survey *survey = context;
	if (!survey->sink->ignores_stacks)
		TRY(etl_stacks_note(&survey->stacks, record));
	if (etl_record_source(record) == ETL_STACK_WALK)
		return NULL;
	if (etl_is_task(record))
		return etl_tasks_note(&survey->tasks, record);
	if (etl_is_interval(record))
		return etl_samplers_note(&survey->samplers, record);
	if (record->code == ETL_COMPUTER)
		return note_computer(survey->session->trace, record);
	if (record->code == ETL_SWITCH && event_sink_wants(survey->sink, EVENT_SWITCH))
		TRY(etl_batches_check_pairing(&survey->batches, record));
	if (record->code == ETL_SWITCH_BATCH && event_sink_wants(survey->sink, EVENT_SWITCH))
		return etl_batches_note(&survey->batches, record);
	if (event_sink_wants(survey->sink, EVENT_RECORD) ||
	    event_sink_wants(survey->sink, EVENT_SAMPLE))
		TRY(etl_catalog_note(&survey->catalog, record));
	return etl_images_note(&survey->images, record);
}

static struct symfold_error *note_walk(void *context, const struct stack_walk *walk)
{
	return etl_stacks_note_walk(&((struct etl_survey *)context)->stacks, walk);
}

static struct symfold_error *release_walks(void *context)
{
	return etl_stacks_settle(&((struct etl_survey *)context)->stacks);
}

static void warn_of_gaps(const struct etl_survey *survey)
{
	const struct trace *trace = survey->session->trace;
	size_t undefined = fragments_undefined_keys(&survey->stacks.fragments);
	if (undefined)
		monitor_warn(
			trace->monitor,
			"%s: %zu stack keys are never defined, so some stacks are missing or partial; Windows defines them when a recording is stopped",
			trace->name, undefined);
	if (survey->images.mappings.count && !survey->images.has_merge_records &&
	    event_sink_wants(survey->sink, EVENT_IMAGE))
		monitor_warn(
			trace->monitor,
			"%s: the trace is not merged, so it has no PDB identities; on the machine that recorded it, run `xperf -merge IN.etl OUT.etl` or `PerfView merge IN.etl`",
			trace->name);
}

struct symfold_error *etl_survey_run(struct etl_session *session, struct event_sink *sink,
				     struct etl_survey *out)
{
	struct trace *trace = session->trace;
	uint64_t kernel_start = session->files.items[0].header.pointer_size == 4
					? ETL_KERNEL_START_32
					: ETL_KERNEL_START_64;
	*out = (struct etl_survey){
		.session = session,
		.sink = sink,
		.stacks = {.fragments.kernel_start = kernel_start},
		.images = {.trace = trace, .kernel_start = kernel_start},
		.samplers.trace = trace,
		.catalog.trace = trace,
		.batches.session = session,
	};
	struct etl_pass pass = {
		.stage = "surveying",
		.selection = {.skip_from = ETL_TIMER_SAMPLE,
			      .skip_to = ETL_COUNTER_SAMPLE + 1,
			      .decodes_walks = !sink->ignores_stacks},
		.visit = note,
		.visit_walk = note_walk,
		.release_walks = release_walks,
		.context = out,
	};
	TRY(etl_merge(session, &pass));
	TRY(etl_batches_finish(&out->batches));
	TRY(etl_images_finish(&out->images));
	trace->events_total = pass.record_count;
	// A runtime's rundown goes on after the header's end time.
	int64_t last_ns = etl_clock_ns(&session->clock, pass.last_ticks);
	trace->duration_ns = MAX_OF(trace->duration_ns, last_ns);
	warn_of_gaps(out);
	return NULL;
}
