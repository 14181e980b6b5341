#include "write/json.h"

#include "base/text.h"

// Deeper values stay on their parent's line, so that a table has a line for each row.
enum { DEEPEST_OWN_LINE = 2 };

static void write_quoted(struct output *output, struct bytes text)
{
	output_char(output, '"');
	while (text.size) {
		size_t clean = text_clean_length(text), start = 0;
		for (size_t i = 0; i < clean; i++) {
			if (text.data[i] != '"' && text.data[i] != '\\')
				continue;
			output_write(output, bytes_of(text.data + start, i - start));
			output_char(output, '\\');
			start = i;
		}
		output_write(output, bytes_of(text.data + start, clean - start));
		text = bytes_skip(text, clean);
		if (text.size) {
			output_string(output, TEXT_REPLACEMENT);
			text = bytes_skip(text, text_character_length(text));
		}
	}
	output_char(output, '"');
}

static void start_line(struct json *json)
{
	output_char(json->output, '\n');
	for (unsigned i = 0; i < json->depth; i++)
		output_string(json->output, "  ");
}

static void start_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		output_char(json->output, ',');
	if (json->depth && json->depth <= DEEPEST_OWN_LINE)
		start_line(json);
	else if (json->needs_comma)
		output_char(json->output, ' ');
	if (key) {
		write_quoted(json->output, bytes_of_string(key));
		output_string(json->output, ": ");
	}
	json->needs_comma = true;
}

static void begin(struct json *json, const char *key, char bracket)
{
	start_value(json, key);
	output_char(json->output, bracket);
	json->depth++;
	json->needs_comma = false;
}

static void end(struct json *json, char bracket)
{
	if (json->depth-- <= DEEPEST_OWN_LINE && json->needs_comma)
		start_line(json);
	output_char(json->output, bracket);
	json->needs_comma = true;
	if (!json->depth)
		output_char(json->output, '\n');
}

void json_begin_object(struct json *json, const char *key)
{
	begin(json, key, '{');
}

void json_end_object(struct json *json)
{
	end(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin(json, key, '[');
}

void json_end_array(struct json *json)
{
	end(json, ']');
}

void json_bytes(struct json *json, const char *key, struct bytes text)
{
	start_value(json, key);
	write_quoted(json->output, text);
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		json_bytes(json, key, bytes_of_string(text));
	else
		json_raw(json, key, "null");
}

void json_u64(struct json *json, const char *key, uint64_t value)
{
	start_value(json, key);
	output_u64(json->output, value);
}

void json_bool(struct json *json, const char *key, bool value)
{
	json_raw(json, key, value ? "true" : "false");
}

void json_raw(struct json *json, const char *key, const char *text)
{
	start_value(json, key);
	output_string(json->output, text);
}
