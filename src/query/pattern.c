#include "query/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/limits.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "base/vector.h"
#include "query/short_name.h"

enum { BACKTRACKING_BYTES = 64 << 20, SCANNED_BYTES_PER_STEP = 4 };

struct pattern {
	struct buffer text;
	pcre2_code *code;
	pcre2_match_data *match;
	pcre2_match_context *context;
	pcre2_jit_stack *large_stack; // made when the default one proves too small
	size_t places;		      // in the translated wildcards; 0 for a regular expression
	u64_vector tried;	      // a bit for each place at each position of the subject
	struct bytes subject;
	struct buffer cleaned_subject;
	int64_t steps_left;
	size_t last_position;
	struct string_pool bound_names;
	bool has_bound_names, is_literal, matched_bound_name;
};

static struct symfold_error *fault_at(const struct pattern *pattern, size_t offset,
				      const char *cause)
{
	size_t column = text_character_count(bytes_head(buffer_bytes(&pattern->text), offset)) + 1;
	return error_create(ERROR_USAGE, "bad pattern '%s': %s at character %zu",
			    pattern_text(pattern), cause, column);
}

static void append_regex_for(struct buffer *regex, char character)
{
	static const char wildcards[] = "*%^|{}";
	// As groups, the runs take a step for each character, which take_step() can cut short.
	static const char *const meanings[] = {"(?:.)*", "(?:[\\w.?])*", "^", "|", "(", ")"};
	const char *wildcard = strchr(wildcards, character);
	if (wildcard) {
		buffer_append_string(regex, meanings[wildcard - wildcards]);
		return;
	}
	if (strchr("\\$.?+()[]", character))
		buffer_append_char(regex, '\\');
	buffer_append_char(regex, character);
}

static struct symfold_error *translate(const struct pattern *pattern, struct buffer *regex)
{
	const char *text = pattern_text(pattern);
	size_t open_braces = 0, outermost_brace = 0;
	for (size_t i = 0; text[i]; i++) {
		if (text[i] == '{' && !open_braces++)
			outermost_brace = i;
		if (text[i] == '}' && !open_braces--)
			return fault_at(pattern, i, "unmatched '}'");
		if (!strncmp(text + i, ELLIPSIS, strlen(ELLIPSIS))) {
			append_regex_for(regex, '*');
			i += strlen(ELLIPSIS) - 1;
		} else if (text[i] != '*' || text[i + 1] != '*') {
			append_regex_for(regex, text[i]);
		}
	}
	return open_braces ? fault_at(pattern, outermost_brace, "unclosed '{'") : NULL;
}

// Wildcards never look back, so what failed once from a place and a position fails
// again. Trying each pair only once makes a search linear in the subject.
static bool was_tried(struct pattern *pattern, size_t place, size_t position)
{
	size_t index = position * pattern->places + place;
	if (index / 64 >= pattern->tried.count)
		return false;
	uint64_t *word = &pattern->tried.items[index / 64], bit = UINT64_C(1) << index % 64;
	bool was_set = *word & bit;
	*word |= bit;
	return was_set;
}

// PCRE2's own match limit starts afresh at each position of the subject and
// overlooks scanning, so it does not bound the time of a search.
static int take_step(pcre2_callout_block *block, void *context)
{
	struct pattern *pattern = context;
	size_t position = block->current_position;
	size_t scanned = position > pattern->last_position ? position - pattern->last_position : 0;
	pattern->last_position = position;
	pattern->steps_left -= 1 + (int64_t)(scanned / SCANNED_BYTES_PER_STEP);
	if (pattern->steps_left < 0)
		return PCRE2_ERROR_MATCHLIMIT;
	return was_tried(pattern, block->pattern_position, position);
}

static struct symfold_error *compile_regex(struct pattern *pattern)
{
	SCOPED_VALUE(buffer_deinit) struct buffer regex = {0};
	bool is_regex = pattern_text(pattern)[0] == '@';
	if (is_regex)
		buffer_append_string(&regex, pattern_text(pattern) + 1);
	else
		TRY(translate(pattern, &regex));
	TRY(buffer_check(&regex));
	pattern->places = is_regex ? 0 : buffer_size(&regex) + 1;

	int code;
	PCRE2_SIZE offset;
	pattern->code = pcre2_compile(buffer_bytes(&regex).data, buffer_size(&regex),
				      PCRE2_UTF | PCRE2_UCP | PCRE2_CASELESS | PCRE2_DOTALL |
					      PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT,
				      &code, &offset, NULL);
	if (pattern->code)
		return NULL;
	if (code == PCRE2_ERROR_HEAP_FAILED)
		return error_no_memory();
	PCRE2_UCHAR cause[256];
	pcre2_get_error_message(code, cause, sizeof(cause));
	// PCRE2 mostly points just past the fault, which makes up for the `@`.
	return fault_at(pattern, is_regex ? MAX_OF(offset, 1) : 0, (const char *)cause);
}

struct symfold_error *pattern_compile(struct bytes text, struct pattern **out)
{
	SCOPED(pattern_destroy) struct pattern *pattern = NULL;
	TRY(ALLOCATE(pattern, 1));
	// Names are cleaned alike, so a pattern pasted from the raw name still matches.
	text_append_clean(&pattern->text, text);
	TRY(buffer_check(&pattern->text));
	TRY(compile_regex(pattern));
	pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
	pattern->context = pcre2_match_context_create(NULL);
	if (!pattern->match || !pattern->context)
		return error_no_memory();
	pcre2_set_callout(pattern->context, take_step, pattern);
	pcre2_set_match_limit(pattern->context, LIMIT_PATTERN_STEPS);
	pcre2_set_heap_limit(pattern->context, BACKTRACKING_BYTES >> 10);
	// Where this fails, PCRE2 interprets the pattern instead.
	pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
	pattern->steps_left = LIMIT_PATTERN_STEPS;
	*out = TAKE(pattern);
	return NULL;
}

void pattern_destroy(struct pattern *pattern)
{
	if (!pattern)
		return;
	buffer_deinit(&pattern->text);
	buffer_deinit(&pattern->cleaned_subject);
	vector_deinit(&pattern->tried);
	string_pool_deinit(&pattern->bound_names);
	pcre2_jit_stack_free(pattern->large_stack);
	pcre2_match_data_free(pattern->match);
	pcre2_match_context_free(pattern->context);
	pcre2_code_free(pattern->code);
	free(pattern);
}

const char *pattern_text(const struct pattern *pattern)
{
	return buffer_string(&pattern->text);
}

struct symfold_error *pattern_bind_name(struct pattern *pattern, struct bytes subject,
					bool is_literal)
{
	pattern->has_bound_names = true;
	pattern->is_literal |= is_literal;
	uint32_t id;
	return string_pool_intern(&pattern->bound_names, subject, &id);
}

bool pattern_is_literal(const struct pattern *pattern)
{
	return pattern->is_literal;
}

static bool is_bound_name(const struct pattern *pattern, struct bytes subject)
{
	if (!pattern->has_bound_names || !subject.size)
		return false;
	if (string_pool_find(&pattern->bound_names, subject) != NO_ID)
		return true;
	// The label of an entry group is `GROUP <<module!function>>`.
	const uint8_t *opening = memmem(subject.data, subject.size, " <<", 3);
	if (!opening || !bytes_ends_with(subject, ">>"))
		return false;
	struct bytes entry = bytes_skip(subject, (size_t)(opening - subject.data) + 3);
	entry = bytes_without_suffix(entry, ">>");
	return entry.size && string_pool_find(&pattern->bound_names, entry) != NO_ID;
}

static struct symfold_error *search(struct pattern *pattern, int *result)
{
	size_t words = ((pattern->subject.size + 1) * pattern->places + 63) / 64;
	pattern->last_position = pattern->tried.count = 0;
	TRY(vector_resize(&pattern->tried, MIN_OF(words, BACKTRACKING_BYTES / sizeof(uint64_t))));
	*result = pcre2_match(pattern->code, pattern->subject.data ?: (const uint8_t *)"",
			      pattern->subject.size, 0, PCRE2_NO_UTF_CHECK, pattern->match,
			      pattern->context);
	return *result == PCRE2_ERROR_NOMEMORY ? error_no_memory() : NULL;
}

static struct symfold_error *enlarge_stack(struct pattern *pattern)
{
	pattern->large_stack = pcre2_jit_stack_create(1 << 20, BACKTRACKING_BYTES, NULL);
	pcre2_jit_stack_assign(pattern->context, NULL, pattern->large_stack);
	return pattern->large_stack ? NULL : error_no_memory();
}

struct symfold_error *pattern_match(struct pattern *pattern, struct bytes subject, bool *out)
{
	*out = pattern->matched_bound_name = is_bound_name(pattern, subject);
	if (*out || pattern->is_literal)
		return NULL;
	if (text_clean_length(subject) < subject.size) {
		buffer_clear(&pattern->cleaned_subject);
		text_append_clean(&pattern->cleaned_subject, subject);
		TRY(buffer_check(&pattern->cleaned_subject));
		subject = buffer_bytes(&pattern->cleaned_subject);
	}
	pattern->subject = subject;
	int64_t earned = (int64_t)(subject.size + 1) * LIMIT_PATTERN_STEPS_PER_BYTE;
	pattern->steps_left = MIN_OF(pattern->steps_left + earned, LIMIT_PATTERN_STEPS);

	int result;
	TRY(search(pattern, &result));
	if (result == PCRE2_ERROR_JIT_STACKLIMIT && !pattern->large_stack)
		TRY(enlarge_stack(pattern) ?: search(pattern, &result));
	if (result < 0 && result != PCRE2_ERROR_NOMATCH)
		return error_create(ERROR_USAGE,
				    "pattern '%s' takes too long to match; make it simpler",
				    pattern_text(pattern));
	*out = result >= 0;
	return NULL;
}

static struct bytes capture(const struct pattern *pattern, uint32_t number)
{
	if (pattern->matched_bound_name)
		return number ? (struct bytes){0} : buffer_bytes(&pattern->text);
	const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(pattern->match) + 2 * (size_t)number;
	struct bytes text = {0};
	if (number < pcre2_get_ovector_count(pattern->match) && ends[0] < ends[1])
		bytes_slice(pattern->subject, ends[0], ends[1] - ends[0], &text);
	return text;
}

struct symfold_error *pattern_expand(const struct pattern *pattern, struct bytes format,
				     struct buffer *out)
{
	for (size_t i = 0; i < format.size; i++) {
		uint8_t next = i + 1 < format.size ? format.data[i + 1] : 0;
		if (format.data[i] == '$' && (next == '&' || (next >= '0' && next <= '9'))) {
			buffer_append(out, capture(pattern, next == '&' ? 0 : next - '0'));
			i++;
		} else {
			buffer_append_char(out, (char)format.data[i]);
		}
		if (buffer_size(out) > LIMIT_NAME_BYTES)
			return error_create(ERROR_USAGE,
					    "pattern '%s' makes a name that is too long",
					    pattern_text(pattern));
	}
	return buffer_check(out);
}
