#include "query/spelling.h"

#include <inttypes.h>

#include "base/text.h"

// Demangling is slow, and a function has many frames, most of which are spelt alike.
struct spelt_function {
	uint32_t shown; // 0 until it is known
	uint32_t last_frame_plus_one;
};

struct speller {
	struct spelt_frames *spelling;
	struct spelt_function *functions; // by stored name
	struct buffer text;
};

static void speller_deinit(struct speller *speller)
{
	free(speller->functions);
	buffer_deinit(&speller->text);
}

void spelling_deinit(struct spelt_frames *spelling)
{
	vector_deinit(&spelling->frames);
	vector_deinit(&spelling->names);
	string_pool_deinit(&spelling->added_names);
}

struct symfold_error *spelling_add_name(struct spelt_frames *spelling, struct bytes text,
					uint32_t *out)
{
	*out = string_pool_find(&spelling->profile->names, text);
	if (*out != NO_ID)
		return NULL;
	const struct spelt_frames *base = spelling->base;
	uint32_t added = base ? string_pool_find(&base->added_names, text) : NO_ID;
	if (added != NO_ID) {
		*out = base->first_added_name + added - 1;
		return NULL;
	}
	TRY(string_pool_intern(&spelling->added_names, text, &added));
	*out = spelling->first_added_name + added - 1;
	if (*out < spelling->names.count)
		return NULL;
	return vector_push(&spelling->names, string_pool_bytes(&spelling->added_names, added));
}

static struct symfold_error *add_text(struct speller *speller, const struct buffer *text,
				      uint32_t *out)
{
	TRY(buffer_check(text));
	return spelling_add_name(speller->spelling, buffer_bytes(text), out);
}

static struct symfold_error *show_function(struct speller *speller,
					   const struct stored_frame *frame, uint32_t *out)
{
	const struct spelt_frames *spelling = speller->spelling;
	uint32_t *shown = &speller->functions[frame->function].shown;
	*out = frame->function;
	if (!frame->function || frame->spelling != SPELLING_STORED)
		return NULL;
	if (!*shown) {
		buffer_clear(&speller->text);
		function_name_append(&speller->text, spelling->names.items[frame->function],
				     spelling->options.style);
		// A mangled name can encode any character.
		text_clean(&speller->text);
		TRY(add_text(speller, &speller->text, shown));
	}
	*out = *shown;
	return NULL;
}

static struct bytes without_windows_suffix(struct bytes name)
{
	static const char *const suffixes[] = {".dll", ".exe", ".sys"};
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		struct bytes stem = bytes_without_suffix(name, suffixes[i]);
		if (stem.size < name.size)
			return stem;
	}
	return name;
}

static const char *annotation(uint32_t flags)
{
	if (flags & FRAME_INLINED)
		return "_[i]";
	if (flags & FRAME_KERNEL)
		return "_[k]";
	return flags & FRAME_JIT ? "_[j]" : "";
}

static void append_function_start(struct buffer *text, const struct frame *frame)
{
	if (frame->function_start)
		buffer_printf(text, "+0x%" PRIx64, frame->function_start);
}

// `[app]` or `[app+0x1a2b0]`. Some modules, such as `[vdso]`, have their brackets already.
static void append_unnamed(struct buffer *text, struct bytes module, const struct frame *frame)
{
	bool has_brackets = bytes_starts_with(module, "[");
	bool is_closed = !has_brackets || bytes_ends_with(module, "]");
	buffer_append_string(text, has_brackets ? "" : "[");
	buffer_append(text, has_brackets ? bytes_without_suffix(module, "]") : module);
	append_function_start(text, frame);
	buffer_append_string(text, is_closed ? "]" : "");
}

static struct symfold_error *name_code(struct speller *speller, const struct stored_frame *stored,
				       struct frame *frame)
{
	const struct spelt_frames *spelling = speller->spelling;
	const struct profile_module *module = &spelling->profile->modules.items[stored->module];
	struct bytes module_name = spelling->names.items[module->name];
	uint32_t shown;
	TRY(show_function(speller, stored, &shown));
	struct bytes function = spelling->names.items[shown];

	struct buffer *text = &speller->text;
	buffer_clear(text);
	buffer_append(text, module->kind == MODULE_UNKNOWN ? BYTES_LITERAL("?")
							   : without_windows_suffix(module_name));
	buffer_append_char(text, '!');
	buffer_append(text, shown ? function : BYTES_LITERAL("?"));
	append_function_start(text, frame);
	TRY(add_text(speller, text, &frame->qualified_name));

	if (!spelling->options.with_modules) {
		buffer_clear(text);
		if (shown)
			buffer_append(text, function);
		else
			append_unnamed(text, module_name, frame);
	}
	if (spelling->options.annotate)
		buffer_append_string(text, annotation(stored->flags));
	return add_text(speller, text, &frame->name);
}

// For two frames of one function.
static bool are_named_alike(const struct stored_frame *a, const struct stored_frame *b)
{
	return a->module == b->module && a->flags == b->flags && a->spelling == b->spelling &&
	       a->function_start == b->function_start;
}

static struct symfold_error *spell_frame(struct speller *speller, uint32_t id)
{
	struct spelt_frames *spelling = speller->spelling;
	const struct stored_frame *all = spelling->profile->frames.items, *stored = &all[id];
	struct frame frame = {
		.name = stored->function,
		.qualified_name = stored->function,
		.module = stored->module,
		.file = stored->file,
		.line = stored->line,
		.flags = stored->flags,
		.offset = stored->offset,
		.function_start = spelling->options.unnamed == UNNAMED_BY_FUNCTION
					  ? stored->function_start
					  : 0,
	};
	uint32_t *last_plus_one = &speller->functions[stored->function].last_frame_plus_one;
	if (*last_plus_one && are_named_alike(stored, &all[*last_plus_one - 1])) {
		frame.name = spelling->frames.items[*last_plus_one - 1].name;
		frame.qualified_name = spelling->frames.items[*last_plus_one - 1].qualified_name;
	} else if (stored->spelling != SPELLING_VERBATIM) {
		TRY(name_code(speller, stored, &frame));
	}
	*last_plus_one = id + 1;
	return vector_push(&spelling->frames, frame);
}

struct symfold_error *spelling_init(struct spelt_frames *spelling, const struct profile *profile,
				    const struct naming_options *options, struct monitor *monitor)
{
	*spelling = (struct spelt_frames){
		.profile = profile,
		.options = *options,
		.first_added_name = (uint32_t)string_pool_count(&profile->names),
	};
	TRY(vector_push(&spelling->names, BYTES_LITERAL("")));
	TRY(vector_append(&spelling->names, profile->names.strings.items,
			  profile->names.strings.count));
	TRY(vector_reserve(&spelling->frames, profile->frames.count));
	SCOPED_VALUE(speller_deinit) struct speller speller = {.spelling = spelling};
	TRY(ALLOCATE(speller.functions, spelling->names.count));
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		TRY(monitor_check(monitor));
		TRY(spell_frame(&speller, id));
	}
	return NULL;
}

struct symfold_error *spelling_init_from(struct spelt_frames *spelling,
					 const struct spelt_frames *base)
{
	*spelling = (struct spelt_frames){
		.profile = base->profile,
		.options = base->options,
		.base = base,
		.first_added_name = (uint32_t)base->names.count,
	};
	TRY(vector_append(&spelling->names, base->names.items, base->names.count));
	return vector_append(&spelling->frames, base->frames.items, base->frames.count);
}

bool spelling_suits(const struct spelt_frames *spelling, const struct naming_options *options)
{
	const struct naming_options *own = &spelling->options;
	return own->style == options->style && own->with_modules == options->with_modules &&
	       own->annotate == options->annotate && own->unnamed == options->unnamed;
}

static int compare_texts(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

struct symfold_error *spelling_append_label(struct buffer *out, const struct profile *profile,
					    const char *key, uint32_t origin)
{
	struct label_set set =
		label_sets_get(&profile->labels, profile->origins.items[origin].labels);
	uint32_t wanted = string_pool_find(&profile->names, bytes_of_string(key));
	SCOPED_VALUE(vector_deinit) VECTOR(const char *) values = {0};
	for (size_t i = 0; i < set.count; i++) {
		if (set.items[i].key == wanted && set.items[i].value)
			TRY(vector_push(&values, profile_text(profile, set.items[i].value)));
	}
	vector_sort(&values, compare_texts);
	for (size_t i = 0; i < values.count; i++)
		buffer_printf(out, "%s%s", i ? "," : "", values.items[i]);
	if (!values.count) {
		buffer_append_string(out, "[no ");
		text_append_clean(out, bytes_of_string(key));
		buffer_append_char(out, ']');
	}
	return buffer_check(out);
}

static void append_id(struct buffer *out, char separator, uint32_t id)
{
	if (id == NO_ID)
		buffer_printf(out, "%c?", separator);
	else
		buffer_printf(out, "%c%u", separator, id);
}

struct symfold_error *spelling_append_root(struct buffer *out, const struct profile *profile,
					   const struct naming_options *options, uint32_t origin)
{
	if (options->root == ROOT_LABEL)
		return spelling_append_label(out, profile, options->root_label, origin);
	const struct profile_thread *thread = profile_thread_of(profile, origin);
	if (options->root == ROOT_NONE || !thread->root_name)
		return NULL;
	struct bytes name = string_pool_bytes(&profile->names, thread->root_name);
	for (size_t i = 0; i < name.size; i++)
		buffer_append_char(out, name.data[i] == ' ' ? '_' : (char)name.data[i]);
	if (options->root != ROOT_NAME)
		append_id(out, '-', thread->pid);
	if (options->root == ROOT_TID)
		append_id(out, '/', thread->tid);
	return buffer_check(out);
}
