#include "query/priorities.h"

#include <math.h>

#include "base/text.h"

// Static variables thus claim an object before locals and handles do.
#define BUILT_IN                                                                                   \
	"[*local vars]->-1000;ConditionalWeakTable->-10000;[COM/WinRT Objects]->-1000000;"         \
	"[*handles]->-2000000;[other roots]->-2000000"

void priorities_deinit(struct priorities *priorities)
{
	VECTOR_FOR_EACH(rule, &priorities->rules)
		pattern_destroy(rule->pattern);
	vector_deinit(&priorities->rules);
}

static bool parse_number(struct bytes text, double *out)
{
	enum { DECIMALS = 9 };
	bool negative = bytes_starts_with(text, "-");
	unsigned __int128 scaled;
	if (!text_parse_scaled(bytes_skip(text, negative || bytes_starts_with(text, "+")), DECIMALS,
			       &scaled))
		return false;
	*out = (negative ? -1 : 1) * (double)scaled / pow(10, DECIMALS);
	return true;
}

static struct symfold_error *add_item(struct priorities *priorities, struct bytes item)
{
	// No number holds a `>`, so only the last one can end the arrow.
	const uint8_t *tip = memrchr(item.data, '>', item.size);
	size_t arrow_end = tip ? (size_t)(tip - item.data) + 1 : 0;
	struct bytes head = bytes_head(item, arrow_end);
	struct bytes text = text_trim(bytes_without_suffix(head, "->"));
	struct priority_rule rule = {0};
	if (!bytes_ends_with(head, "->") || !text.size ||
	    !parse_number(text_trim(bytes_skip(item, arrow_end)), &rule.priority))
		return error_create(ERROR_USAGE, "'%.*s' is not PATTERN->NUMBER",
				    BYTES_FORMAT(item));
	TRY(vector_push(&priorities->rules, rule));
	return pattern_compile(text, &vector_last(&priorities->rules)->pattern);
}

static struct symfold_error *add_list(struct priorities *priorities, const char *list)
{
	for (struct bytes rest = bytes_of_string(list); rest.size;) {
		struct bytes item = text_trim(text_split(&rest, ';'));
		if (item.size)
			TRY(add_item(priorities, item));
	}
	return NULL;
}

struct symfold_error *priorities_compile(const pattern_lists *lists, struct priorities *out)
{
	VECTOR_FOR_EACH(list, lists) {
		struct symfold_error *err = add_list(out, *list);
		if (err)
			return error_wrap(err, "--priority");
	}
	return add_list(out, BUILT_IN);
}

struct symfold_error *priorities_find(struct priorities *priorities, struct bytes name, double *out)
{
	*out = 0;
	VECTOR_FOR_EACH(rule, &priorities->rules) {
		bool matches;
		TRY(pattern_match(rule->pattern, name, &matches));
		if (matches) {
			*out = rule->priority;
			break;
		}
	}
	return NULL;
}
