// Turns the caller's images and samples into the events that a reader would give.
#include <sys/stat.h>
#include <sys/utsname.h>

#include "api/handles.h"
#include "base/clock.h"
#include "base/limits.h"
#include "base/text.h"
#include "profile/profile_builder.h"
#include "read/perf/linux_threads.h"

struct symfold_sampler {
	struct symfold_session *session;
	struct selection selection; // empty: the caller chooses what to add
	struct trace *trace;
	struct replay *replay;
	struct collector *collector; // NULL once finished
	uint32_t type;
};

DEFINE_SCOPED(symfold_sampler_destroy, struct symfold_sampler)

struct symfold_error *symfold_sampler_create(struct symfold_session *session, const char *unit,
					     struct symfold_sampler **out)
{
	SCOPED(symfold_sampler_destroy) struct symfold_sampler *sampler = NULL;
	struct utsname system;
	TRY(ALLOCATE(sampler, 1));
	sampler->session = session;
	TRY(trace_create("the sampler", &session->monitor, &sampler->trace));
	struct trace *trace = sampler->trace;
	linux_threads_describe(trace);
	trace->lacks_times = true;
	trace->start_unix_ns = clock_now_ns(CLOCK_REALTIME);
	if (!uname(&system))
		TRY(trace_keep_text(trace, bytes_of_string(system.nodename), &trace->host));
	TRY(trace_add_type(trace, (struct event_type){"sampled", unit, .sampled = true},
			   &sampler->type));
	struct replay_options options = {&sampler->selection, .code_kinds = LOCATIONS_KINDS};
	TRY(pipeline_symbolizer(&session->pipeline, &options.symbolizer));
	TRY(replay_create(trace, options, &sampler->replay));
	TRY(collector_create(sampler->replay, (struct collector_options){.jobs = 1},
			     &sampler->collector));
	TRY(replay_add_listener(sampler->replay, &sampler->collector->sink));
	*out = TAKE(sampler);
	return NULL;
}

void symfold_sampler_destroy(struct symfold_sampler *sampler)
{
	if (!sampler)
		return;
	collector_destroy(sampler->collector);
	replay_destroy(sampler->replay);
	trace_destroy(sampler->trace);
	free(sampler);
}

static struct symfold_error *check_unfinished(const struct symfold_sampler *sampler)
{
	return sampler->collector ? NULL : error_create(ERROR_USAGE, "the sampler is finished");
}

struct symfold_error *symfold_sampler_add_image(struct symfold_sampler *sampler,
						const struct symfold_image *given)
{
	struct symfold_image image;
	TRY(check_unfinished(sampler));
	TRY(copy_sized(given, &image, sizeof(image)));
	if (!image.path)
		return error_create(ERROR_USAGE, "an image needs a path");
	struct module module = {
		.kind = MODULE_NATIVE,
		.name = (const char *)text_base_name(bytes_of_string(image.path)).data,
		.path = image.path,
		.map_start = image.start,
		.map_size = image.length,
		.map_offset = image.offset,
	};
	SCOPED_VALUE(buffer_deinit) struct buffer id_name = {0};
	if (image.id && !identity_parse(bytes_of_string(image.id), &id_name, &module.id))
		return error_create(ERROR_USAGE, "'%s' is neither a build id nor NAME/GUIDAGE",
				    image.id);
	module.form = module.id.kind == IDENTITY_PDB ? FORM_PE : FORM_ELF;

	// This is the evidence that the file at the path is the one that ran.
	struct stat status;
	module.inode = stat(image.path, &status) ? 0 : status.st_ino;
	module.mapped_ns = clock_now_ns(CLOCK_REALTIME) - sampler->trace->start_unix_ns;

	struct event event = {
		.kind = EVENT_IMAGE,
		.pid = image.pid,
		.tid = NO_ID,
		.cpu = NO_ID,
		.image = {image.start, image.length, image.offset},
	};
	TRY(trace_add_module(sampler->trace, module, &event.image.module));
	return event_emit(&sampler->replay->sink, &event);
}

static struct symfold_error *intern_labels(struct trace *trace, const struct symfold_sample *sample,
					   uint32_t *out)
{
	SCOPED_VALUE(vector_deinit) VECTOR(struct label) labels = {0};
	TRY(vector_resize(&labels, sample->label_count));
	for (size_t i = 0; i < labels.count; i++) {
		const struct symfold_label *given = &sample->labels[i];
		if (!given->key || !*given->key || !given->value)
			return error_create(ERROR_USAGE, "a label needs a key and a value");
		TRY(trace_text_label(trace, bytes_of_string(given->key),
				     bytes_of_string(given->value), &labels.items[i]));
	}
	return label_sets_intern(&trace->labels, labels.items, labels.count, out);
}

struct symfold_error *symfold_sampler_add_sample(struct symfold_sampler *sampler,
						 const struct symfold_sample *given)
{
	struct symfold_sample sample;
	TRY(check_unfinished(sampler));
	TRY(copy_sized(given, &sample, sizeof(sample)));
	if (sample.depth > LIMIT_STACK_DEPTH)
		return error_stack_too_deep();
	struct event event = {
		.kind = EVENT_THREAD,
		.action = ACTION_RENAME,
		.type = sampler->type,
		.pid = sample.pid,
		.tid = sample.tid,
		.cpu = NO_ID,
		.thread = linux_threads_event(bytes_of_string(sample.thread_name), NO_ID),
	};
	if (sample.thread_name)
		TRY(event_emit(&sampler->replay->sink, &event));
	event.kind = EVENT_SAMPLE;
	event.sample = (struct sample_event){sample.weight ?: 1};
	TRY(intern_labels(sampler->trace, &sample, &event.sample.labels));
	event.stack = (struct event_stack){sample.addresses, .depth = (uint32_t)sample.depth,
					   .user_returns = true};
	return event_emit(&sampler->replay->sink, &event);
}

static struct symfold_error *name_samples(struct symfold_sampler *sampler, struct profile **out)
{
	__attribute__((unused)) SCOPED(replay_destroy) struct replay *replay =
		TAKE(sampler->replay);
	SCOPED(collector_destroy) struct collector *collector = TAKE(sampler->collector);
	SCOPED(profile_builder_destroy) struct profile_builder *builder = NULL;
	struct profile_options options = {.jobs = sampler->session->pipeline.options.jobs};
	TRY(profile_builder_create(options, &builder));
	TRY(collector_finish(collector));
	TRY(profile_builder_add(builder, collector, &(u32_vector){&sampler->type, 1}));
	return profile_builder_finish(builder, out);
}

struct symfold_error *symfold_sampler_finish(struct symfold_sampler *sampler,
					     struct symfold_profile **out)
{
	struct profile *profile = NULL;
	struct symfold_error *err = check_unfinished(sampler) ?: name_samples(sampler, &profile);
	return err ? session_conclude(sampler->session, err)
		   : session_adopt_profile(sampler->session, profile, out);
}
