#include "cli/flame.h"

#include "cli/command.h"

struct symfold_error *flame_parse_width(const struct option *option, const char *value, void *field)
{
	TRY(option_unsigned(option, value, field));
	unsigned width = *(unsigned *)field;
	if (width < FLAME_LEAST_WIDTH || width > FLAME_MOST_WIDTH)
		return error_create(ERROR_USAGE, "%u is not from %d to %d", width,
				    FLAME_LEAST_WIDTH, FLAME_MOST_WIDTH);
	return NULL;
}

struct symfold_error *flame_parse_least_width(const struct option *option, const char *value,
					      void *field)
{
	struct flame_options *options = field;
	struct bytes text = bytes_of_string(value);
	SCOPED_VALUE(buffer_deinit) struct buffer number = {0};
	buffer_append(&number, bytes_without_suffix(text, "%"));
	TRY(buffer_check(&number));
	options->least_width_is_percent = buffer_size(&number) < text.size;
	option_parser *parse = options->least_width_is_percent ? option_percent : option_real;
	return parse(option, buffer_string(&number), &options->least_width);
}

static struct symfold_error *parse_palette(const struct option *option, const char *value,
					   void *field)
{
	return palette_find(value, field);
}

static const struct option options[] = {
	FLAME_OPTIONS(0),
	{"palette", "NAME",
	 "code (user, kernel, JIT and inlined code apart; the default), module, hot, mem, io, "
	 "red, orange, yellow, green, aqua, blue, purple or gray",
	 parse_palette, offsetof(struct flame_options, palette)},
	{0},
};

static struct symfold_error *run(struct invocation *invocation, void *settings)
{
	SCOPED_VALUE(loaded_view_deinit) struct loaded_view loaded = {0};
	TRY(invocation_load_view(invocation, LOAD_NAMES_ONLY, &loaded));
	return flame_write(loaded.view, settings, &invocation->monitor, invocation->output);
}

const struct command flame_command = {
	.name = "flame",
	.summary = "an interactive flame graph, as one SVG file",
	.description = "Open the file in a browser. Click a frame to zoom, type / to search, and "
		       "press Escape to start over.",
	.example = "symfold flame perf.data -o app.svg",
	.groups = OPTIONS_OF_VIEW,
	.options = options,
	.settings_size = sizeof(struct flame_options),
	.defaults = &(const struct flame_options)FLAME_DEFAULTS,
	.run = run,
};
