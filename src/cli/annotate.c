#include "pipeline/annotate.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "pipeline/notes.h"
#include "query/function_lookup.h"
#include "write/annotation.h"

struct settings {
	struct annotation_options annotation;
	const char *function;
	enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } color;
};

static const struct option options[] = {
	{"function", "NAME", "the function to show, as any command prints it", option_text,
	 offsetof(struct settings, function)},
	{"rows", "N", "how many of the hottest functions to show (5; 0 is all)", option_unsigned,
	 offsetof(struct settings, annotation.most_functions), 'n'},
	{"asm", NULL, "show the instructions too", option_flag,
	 offsetof(struct settings, annotation.with_instructions)},
	{"syntax", "intel|att", "for x86 instructions (intel)", option_choice,
	 offsetof(struct settings, annotation.syntax)},
	{"hot-percent", "P", "fold away what has less of its function's weight (1)", option_percent,
	 offsetof(struct settings, annotation.hot_percent)},
	{"context", "N", "lines or instructions around each hot one (3)", option_unsigned,
	 offsetof(struct settings, annotation.context)},
	{"all", NULL, "fold nothing away", option_flag,
	 offsetof(struct settings, annotation.shows_all)},
	{"color", "auto|always|never", "colours and a gutter of heat (auto: on a terminal)",
	 option_choice, offsetof(struct settings, color)},
	{0},
};

static bool wants_color(const struct settings *settings, const struct output *output)
{
	if (settings->color != COLOR_AUTO)
		return settings->color == COLOR_ALWAYS;
	return output_is_terminal(output) && !*(getenv("NO_COLOR") ?: "") &&
	       strcmp(getenv("TERM") ?: "dumb", "dumb");
}

// Text has these where they apply. CSV has no place for them, and JSON is seldom read by eye.
static void note_problems(const struct annotation *annotation, struct monitor *monitor)
{
	VECTOR_FOR_EACH(file, &annotation->sources.list) {
		if (file->problem)
			monitor_note(monitor, "no text for %s: %s", file->path, file->problem);
	}
	const char *last = NULL;
	VECTOR_FOR_EACH(function, &annotation->functions) {
		VECTOR_FOR_EACH(body, &function->bodies) {
			if (body->problem && body->problem != last)
				monitor_note(monitor, "no instructions for %s: %s",
					     annotation->view->names[function->name].data,
					     last = body->problem);
		}
	}
}

// A module that has a reason for lacking its lines has had a note already.
static void note_missing_debug_information(const struct annotation *annotation,
					   struct monitor *monitor)
{
	const struct view *view = annotation->view;
	if (!annotation->functions.count)
		return;
	uint32_t hottest = annotation->functions.items[0].name;
	bool wants_note = false;
	for (size_t i = 0; i < view->frame_count; i++) {
		const struct frame *frame = &view->frames[i];
		if (frame->name != hottest || frame->module == NO_ID)
			continue;
		const struct profile_module *module = &view->profile->modules.items[frame->module];
		if (frame->file || module->lines_reason || module->kind != MODULE_NATIVE ||
		    !module->symbols || frame->flags & FRAME_UNNAMED)
			return;
		wants_note = true;
	}
	if (wants_note)
		monitor_note(
			monitor,
			"%s has no source lines; build it with debug information, as with -g or "
			"CARGO_PROFILE_RELEASE_DEBUG=true, or give its debug file with --symbols",
			view->names[hottest].data);
}

static struct symfold_error *run(struct invocation *invocation, void *context)
{
	struct settings *settings = context;
	struct monitor *monitor = &invocation->monitor;
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, settings->annotation.with_instructions ? LOAD_CODE : 0,
				 &loaded));
	TRY(notes_on_missing_lines(loaded.view, monitor));
	SCOPED(free) bool *frames = NULL;
	if (settings->function)
		TRY(function_lookup_frames(loaded.view, settings->function, &frames));
	settings->annotation.only_frames = frames;
	SCOPED(annotation_destroy) struct annotation *annotation = NULL;
	TRY(pipeline_annotate(&invocation->pipeline, loaded.view, settings->annotation, monitor,
			      &annotation));
	terminal_clear_progress();
	note_missing_debug_information(annotation, monitor);
	if (invocation->format != REPORT_TEXT)
		note_problems(annotation, monitor);
	if (annotation_has_skid(annotation))
		monitor_note(
			monitor,
			"%s is not precise: a sample tends to land just after the costly instruction",
			loaded.view->event);
	return annotation_write(annotation, invocation->format,
				wants_color(settings, invocation->output), invocation->output);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "the source lines and instructions of the hottest functions, or of one",
	.description =
		"Each line has its weight, and each call its cost and its callee. An inlined function "
		"is summed over all its copies, and shows in its caller at the line of the call. "
		"Share is of the function's inclusive weight.",
	.example = "symfold annotate perf.data\nsymfold annotate --asm --function main perf.data",
	.groups = OPTIONS_OF_VIEW | OPTIONS_FORMAT | OPTIONS_SOURCES,
	.options = options,
	.settings_size = sizeof(struct settings),
	.defaults = &(const struct settings){.annotation = ANNOTATION_DEFAULTS},
	.run = run,
};
