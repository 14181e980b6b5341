#include "api/handles.h"
#include "config.h"
#include "pipeline/option_lists.h"

const char *symfold_version(void)
{
	return PACKAGE_VERSION;
}

struct symfold_error *copy_sized(const void *theirs, void *ours, size_t our_size)
{
	size_t their_size;
	memcpy(&their_size, theirs, sizeof(their_size));
	if (their_size < sizeof(size_t))
		return error_create(ERROR_USAGE, "a struct's `size` is not set");
	for (size_t i = our_size; i < their_size; i++) {
		if (((const char *)theirs)[i])
			return error_create(ERROR_UNSUPPORTED,
					    "a struct sets a field that libsymfold " PACKAGE_VERSION
					    " lacks");
	}
	memset(ours, 0, our_size);
	memcpy(ours, theirs, MIN_OF(their_size, our_size));
	return NULL;
}

static void pass_message(void *context, enum message_level level, const char *text)
{
	const struct symfold_callbacks *callbacks = context;
	callbacks->message(callbacks->context,
			   level == MESSAGE_NOTE ? SYMFOLD_NOTE : SYMFOLD_WARNING, text);
}

static void pass_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
	const struct symfold_callbacks *callbacks = context;
	callbacks->progress(callbacks->context, stage, done, total);
}

struct symfold_error *symfold_session_create(const struct symfold_callbacks *callbacks,
					     struct symfold_session **out)
{
	SCOPED(free) struct symfold_session *session = NULL;
	TRY(ALLOCATE(session, 1));
	if (callbacks)
		TRY(copy_sized(callbacks, &session->callbacks, sizeof(session->callbacks)));
	session->monitor.message = session->callbacks.message ? pass_message : NULL;
	session->monitor.progress = session->callbacks.progress ? pass_progress : NULL;
	session->monitor.context = &session->callbacks;
	session->pipeline.monitor = &session->monitor;
	session->pipeline.options.symbols.fetch_percent = DEFAULT_FETCH_PERCENT;
	*out = TAKE(session);
	return NULL;
}

void symfold_session_destroy(struct symfold_session *session)
{
	if (!session)
		return;
	pipeline_deinit(&session->pipeline);
	string_pool_deinit(&session->values);
	free(session);
}

static struct symfold_error *apply_option(struct symfold_session *session,
					  const struct option *option, const char *value)
{
	if (!value != !option->value)
		return error_create(ERROR_USAGE, value ? "it takes no value" : "it needs a value");
	uint32_t kept;
	TRY(string_pool_intern(&session->values, bytes_of_string(value), &kept));
	struct view_options *view = &session->pipeline.options.view, before = *view;
	TRY(option->parse(option, value ? string_pool_text(&session->values, kept) : NULL,
			  (char *)&session->pipeline.options + option->offset));
	struct symfold_error *err = view_options_check(view);
	if (err) {
		view->presets.count = before.presets.count;
		view->group.count = before.group.count;
		view->fold.count = before.fold.count;
		view->include.count = before.include.count;
		view->exclude.count = before.exclude.count;
	}
	return err;
}

struct symfold_error *symfold_set_option(struct symfold_session *session, const char *name,
					 const char *value)
{
	static const struct {
		const struct option *options;
		bool is_for_symbols;
	} lists[] = {
		{input_options},	{event_options},	{selection_options},
		{pattern_options},	{frame_options},	{name_options},
		{symbol_options, true}, {server_options, true}, {resource_options, true},
	};
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		for (const struct option *option = lists[i].options; option->name; option++) {
			if (strcmp(option->name, name))
				continue;
			struct symfold_error *err =
				lists[i].is_for_symbols && session->pipeline.symbolizer
					? error_create(ERROR_USAGE, "the session is in use already")
					: apply_option(session, option, value);
			return err ? error_wrap(err, "option %s", name) : NULL;
		}
	}
	return error_create(ERROR_USAGE, "unknown option '%s'", name);
}

void symfold_clear_patterns(struct symfold_session *session)
{
	struct view_options *view = &session->pipeline.options.view;
	view->presets.count = view->group.count = view->fold.count = 0;
	view->include.count = view->exclude.count = 0;
	view->fold_percent = 0;
	view->collapse_recursion = false;
}

void symfold_cancel(struct symfold_session *session)
{
	session->monitor.cancelled = true;
}

struct symfold_error *session_conclude(struct symfold_session *session, struct symfold_error *err)
{
	err = err ?: monitor_check(&session->monitor);
	if (error_is(err, ERROR_CANCELLED))
		session->monitor.cancelled = false;
	return err;
}
