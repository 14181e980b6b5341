#include "cli/record_summary.h"

#include "cli/terminal.h"
#include "query/preset.h"
#include "write/top.h"

#define OWN_CODE_PRESET "no-system"

enum { SUMMARY_ROWS = 8 };

// A path as one word of a shell's command line, after a space. The default needs none.
static void append_operand(struct buffer *out, const char *path)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/";
	if (!strcmp(path, RECORD_DEFAULT_PATH))
		return;
	const char *quote = path[strspn(path, plain)] ? "'" : "";
	buffer_printf(out, " %s%s", quote, *path == '-' ? "./" : "");
	for (; *path; path++)
		buffer_append(out, *path == '\'' ? BYTES_LITERAL("'\\''") : bytes_of(path, 1));
	buffer_append_string(out, quote);
}

// Where an interpreter names none of the functions that it runs, only its own frame shows them.
static const struct {
	const char *function, *advice;
} interpreters[] = {
	{"_PyEval_EvalFrameDefault",
	 "Python names its functions only from version 3.12 on, with PYTHONPERFSUPPORT=1 and "
	 "without -E or -I; otherwise record with `py-spy record -f speedscope`, whose file "
	 "symfold reads"},
	{"Interpreter",
	 "Java methods that were not compiled show as Interpreter; to name them, record with "
	 "`java -XX:StartFlightRecording=filename=app.jfr`, whose file symfold reads"},
};

// NULL if the frame is no interpreter's.
static const char *advice_on_interpreter(const struct view *view, const struct frame *frame)
{
	for (size_t i = 0; i < ARRAY_LENGTH(interpreters); i++) {
		if (bytes_is(view->names[frame->name], interpreters[i].function))
			return interpreters[i].advice;
	}
	return NULL;
}

// What sort of code the weight is in, which decides what is worth showing and trying.
struct census {
	uint64_t in_own_code, under_own_code, under_own_jit_code, under_jit_code, under_interpreter;
	const char *interpreter_advice;
};

enum { TRAIT_OWN = 1, TRAIT_JIT = 2, TRAIT_OWN_JIT = 4, TRAIT_INTERPRETER = 8 };

static uint8_t traits_of(const struct view *view, const struct frame *frame)
{
	if (advice_on_interpreter(view, frame))
		return TRAIT_INTERPRETER;
	bool is_own =
		!(frame->flags & (FRAME_UNNAMED | FRAME_MARKER)) && preset_is_own_code(view, frame);
	if (frame->flags & FRAME_JIT)
		return TRAIT_JIT | (is_own ? TRAIT_OWN | TRAIT_OWN_JIT : 0);
	return is_own ? TRAIT_OWN : 0;
}

static struct symfold_error *take_census(const struct view *view, struct census *out)
{
	SCOPED(free) uint8_t *traits = NULL;
	TRY(ALLOCATE(traits, view->frame_count));
	*out = (struct census){0};
	for (size_t i = 0; i < view->frame_count; i++) {
		traits[i] = traits_of(view, &view->frames[i]);
		if (traits[i] & TRAIT_INTERPRETER)
			out->interpreter_advice = advice_on_interpreter(view, &view->frames[i]);
	}
	VECTOR_FOR_EACH(row, &view->rows) {
		struct stack stack = stack_table_get(view->stacks, row->stack);
		uint64_t weight = row->column ? 0 : row->weight;
		uint8_t any = 0, leaf = 0;
		for (size_t i = 0; i < stack.depth; i++) {
			leaf = traits[stack.frames[i]];
			any |= leaf;
		}
		out->in_own_code += leaf & TRAIT_OWN ? weight : 0;
		out->under_own_code += any & TRAIT_OWN ? weight : 0;
		out->under_own_jit_code += any & TRAIT_OWN_JIT ? weight : 0;
		out->under_jit_code += any & TRAIT_JIT ? weight : 0;
		out->under_interpreter += any & TRAIT_INTERPRETER ? weight : 0;
	}
	return NULL;
}

struct plan {
	bool lists_own_code;   // the summary charges the runtime's time to its callers
	const char *next_step; // up to the end of its command
	const char *note;      // or NULL
};

static struct plan choose_plan(const struct census *census, uint64_t total)
{
	// The hottest functions of a script or of managed code are mostly its runtime's. The limit
	// is low because the threads of a compiler and a collector can take most of a short run.
	if (census->under_own_jit_code > total / 5)
		return (struct plan){true, "list more with `symfold top --preset " OWN_CODE_PRESET};
	// Such code has no source lines.
	if (MAX_OF(census->under_interpreter, census->under_jit_code) > total / 3)
		return (struct plan){.next_step = "see the calls with `symfold tree",
				     .note = census->under_interpreter > total / 3
						     ? census->interpreter_advice
						     : NULL};
	if (census->under_own_code > total / 2 && census->in_own_code < total / 2)
		return (struct plan){.next_step = "see your own hot lines with `symfold annotate "
						  "--preset " OWN_CODE_PRESET};
	return (struct plan){.next_step = "see the hot lines with `symfold annotate"};
}

// Not through the pipeline, which would repeat its notes.
static struct symfold_error *keep_own_code(struct pipeline *pipeline, struct loaded_view *loaded)
{
	const char *preset = OWN_CODE_PRESET;
	struct view_options view_options = pipeline->options.view;
	view_options.presets = (pattern_lists){.items = &preset, .count = 1};
	view_destroy(TAKE(loaded->view));
	return view_create(loaded->profile, &view_options, pipeline->monitor, &loaded->view);
}

static struct symfold_error *print_next_step(const char *step, const char *path,
					     struct output *output)
{
	SCOPED_VALUE(buffer_deinit) struct buffer operand = {0};
	append_operand(&operand, path);
	output_printf(output, "Next, %s%s`, or explore with `symfold serve%s`.\n", step,
		      buffer_string(&operand), buffer_string(&operand));
	return buffer_check(&operand);
}

struct symfold_error *record_summary_print(struct invocation *invocation,
					   const struct record_options *recording, bool suggests,
					   struct loaded_view *loaded)
{
	struct census census;
	TRY(pipeline_view(&invocation->pipeline, loaded->profile, &loaded->view));
	TRY(take_census(loaded->view, &census));
	struct plan plan = choose_plan(&census, loaded->view->total);
	if (recording->events.wall)
		plan.next_step = "see the waits too with `symfold top --event wall";
	if (plan.note)
		monitor_note(&invocation->monitor, "%s", plan.note);
	if (plan.lists_own_code)
		TRY(keep_own_code(&invocation->pipeline, loaded));

	SCOPED(totals_destroy) struct totals *totals = NULL;
	TRY(totals_create(loaded->view, &(struct totals_options){0}, &invocation->monitor,
			  &totals));
	terminal_clear_progress();
	SCOPED(output_destroy) struct output *output = NULL;
	// Standard output is the command's.
	TRY(output_open_standard_error(&output));
	output_char(output, '\n');
	// Cut here, since the table's own last line would offer an option that only `top` has.
	totals->rows.count = MIN_OF(totals->rows.count, SUMMARY_ROWS);
	if (loaded->view->rows.count)
		TRY(top_write(totals, 0, REPORT_TEXT, &invocation->monitor, output));
	output_char(output, '\n');
	if (plan.lists_own_code)
		output_printf(output, "Time in the runtime and the system is charged to the "
				      "function of yours that called them.\n");
	if (suggests)
		TRY(print_next_step(plan.next_step, recording->path, output));
	return output_finish(output);
}
