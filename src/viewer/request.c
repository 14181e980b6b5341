#include "viewer/request.h"

#include "base/text.h"
#include "pipeline/option_lists.h"

#define FIELD(member) offsetof(struct request, member)

// The other options of those lists apply while a trace is read.
static const char view_parameters[] =
	"event weight process pid tid label start end group fold include exclude "
	"preset fold-percent collapse-recursion absolute";

// These add to the naming options of the command line.
static const char naming_parameters[] =
	"root modules unnamed annotate signatures no-demangle no-inlines show-art-frames";

static struct symfold_error *parse_bound(const struct option *option, const char *value,
					 void *field)
{
	struct time_bound *bound = field;
	bound->is_given = true;
	return option_milliseconds(option, value, &bound->time_ns);
}

static const struct option route_options[] = {
	{"absolute", NULL, .parse = option_flag, FIELD(absolute)},
	{"function", "NAME", .parse = option_text, FIELD(function)},
	{"module", "NAME", .parse = option_text, FIELD(module)},
	{"search", "PATTERN", .parse = option_text, FIELD(search)},
	{"zoom", "KEYS", .parse = option_text, FIELD(zoom)},
	{"open", "KEYS", .parse = option_text, FIELD(open)},
	{"by", TOTALS_KEY_CHOICES, .parse = option_totals_key, FIELD(totals)},
	{"sort", "exclusive|inclusive|name|first", .parse = option_choice, FIELD(sort)},
	{"rows", "N", .parse = option_unsigned, FIELD(rows)},
	{"width", "N", .parse = option_unsigned, FIELD(width)},
	{"invert", NULL, .parse = option_flag, FIELD(invert)},
	{"reverse", NULL, .parse = option_flag, FIELD(reverse)},
	{"reveal", NULL, .parse = option_flag, FIELD(reveal)},
	{"base", NULL, .parse = option_flag, FIELD(base)},
	{"from", "MS", .parse = parse_bound, FIELD(from)},
	{"to", "MS", .parse = parse_bound, FIELD(to)},
	{"thread", "TID", .parse = option_id_list, FIELD(threads)},
	{"closed", "PID", .parse = option_id_list, FIELD(closed)},
	{"lane", "N", .parse = option_unsigned, FIELD(lane)},
	{"first", "N", .parse = option_unsigned, FIELD(first)},
	{"find", "TEXT", .parse = option_text, FIELD(find)},
	{"order", LANE_ORDER_CHOICES, .parse = option_choice, FIELD(order)},
	{0},
};

static const struct option_list {
	const struct option *options;
	size_t base;
} option_lists[] = {
	{route_options},
	{event_options, FIELD(options)},
	{selection_options, FIELD(options)},
	{pattern_options, FIELD(options)},
	{frame_options, FIELD(options)},
	{name_options, FIELD(options)},
};

void request_deinit(struct request *request)
{
	view_options_deinit(&request->options.view);
	buffer_deinit(&request->view_key);
	vector_deinit(&request->threads);
	vector_deinit(&request->closed);
}

static bool is_among(const char *name, const char *names)
{
	for (struct bytes rest = bytes_of_string(names); rest.size;) {
		if (bytes_is(text_split(&rest, ' '), name))
			return true;
	}
	return false;
}

bool request_is_view_parameter(const char *name)
{
	return is_among(name, view_parameters);
}

static struct symfold_error *parse(const struct option *option, const char *value, char *target)
{
	if (!option->value && *value && strcmp(value, "1"))
		return error_create(ERROR_USAGE, "--%s takes no value but 1", option->name);
	struct symfold_error *err = option->parse(option, value, target + option->offset);
	return err ? error_wrap(err, "--%s", option->name) : NULL;
}

struct symfold_error *request_set(struct request *request, const char *own, const char *name,
				  const char *value)
{
	value = value ?: "";
	bool is_of_view = request_is_view_parameter(name) || is_among(name, naming_parameters);
	request->has_root |= !strcmp(name, "root");
	if (is_of_view)
		buffer_printf(&request->view_key, "%s %zu %s", name, strlen(value), value);
	for (size_t i = 0; i < ARRAY_LENGTH(option_lists) && (is_of_view || is_among(name, own));
	     i++) {
		for (const struct option *option = option_lists[i].options; option->name;
		     option++) {
			if (!strcmp(option->name, name))
				return parse(option, value, (char *)request + option_lists[i].base);
		}
	}
	return error_create(ERROR_USAGE, "this route has no parameter '%s'", name);
}

struct naming_options request_naming(const struct request *request, struct naming_options given)
{
	struct naming_options own = request->options.view.naming;
	if (request->has_root) {
		given.root = own.root;
		given.root_label = own.root_label;
	}
	given.style = MAX_OF(given.style, own.style);
	given.unnamed = MAX_OF(given.unnamed, own.unnamed);
	given.with_modules |= own.with_modules;
	given.no_inlines |= own.no_inlines;
	given.with_art_frames |= own.with_art_frames;
	given.annotate |= own.annotate;
	return given;
}

struct symfold_error *request_check(const struct request *request)
{
	TRY(selection_check(&request->options.view.selection));
	return buffer_check(&request->view_key);
}
