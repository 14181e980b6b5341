// A frame is ADDRESS FUNCTION+0xOFFSET (MODULE), and any part may be missing.
#include "base/text.h"
#include "read/text/lines.h"
#include "read/text/script_line.h"

// A tab, then 16 columns.
enum { PADDED_ADDRESS_END = 17 };

static bool take_suffix(struct bytes *text, const char *suffix)
{
	bool present = bytes_ends_with(*text, suffix);
	text->size -= present ? strlen(suffix) : 0;
	return present;
}

static struct bytes without_offset(struct bytes text)
{
	const uint8_t *plus = text.size ? memrchr(text.data, '+', text.size) : NULL;
	struct bytes offset = plus ? bytes_skip(text, (size_t)(plus + 1 - text.data)) : text;
	uint64_t value;
	if (plus && bytes_starts_with(offset, "0x") && text_parse_hex(offset, &value))
		text.size -= offset.size + 1;
	return text;
}

// Where the last parenthesis opens, if a blank precedes it; else `text.size`.
static size_t find_module(struct bytes text)
{
	if (!bytes_ends_with(text, ")"))
		return text.size;
	size_t depth = 0;
	for (size_t i = text.size; i--;) {
		depth += text.data[i] == ')';
		if (text.data[i] != '(' || (depth && --depth))
			continue;
		if (!i || is_blank(text.data[i - 1]))
			return i;
		break;
	}
	// A path may hold unmatched parentheses.
	const uint8_t *path = memmem(text.data, text.size, " (/", 3);
	return path ? (size_t)(path + 1 - text.data) : text.size;
}

// simpleperf spells an address that has no name `MODULE[+OFFSET]`.
static bool is_unnamed(struct bytes function, struct bytes module)
{
	struct bytes name = text_base_name(module);
	return bytes_is(function, "[unknown]") || bytes_is(function, "unknown") ||
	       (bytes_equal(bytes_head(function, name.size), name) &&
		bytes_starts_with(bytes_skip(function, name.size), "[+"));
}

struct parsed_frame {
	struct script_frame frame;
	bool has_address, has_module;
};

static struct parsed_frame parse(struct bytes line, bool may_have_module)
{
	struct parsed_frame parsed = {0};
	struct bytes rest = text_trim(line), word = take_word(&rest);
	parsed.has_address = text_parse_hex(word, &parsed.frame.address);
	parsed.frame.is_padded = parsed.has_address && line.data[0] == '\t' &&
				 word.data + word.size - line.data == PADDED_ADDRESS_END;
	parsed.frame.inlined = take_suffix(&rest, " (inlined)");

	size_t open = may_have_module ? find_module(rest) : rest.size;
	// An inlined function's name may end in ` (...)`, but never in a path.
	if (open < rest.size && (!parsed.frame.inlined || rest.data[open + 1] == '/')) {
		struct bytes module =
			without_offset(bytes_of(rest.data + open + 1, rest.size - open - 2));
		take_suffix(&module, " (deleted)");
		if (!bytes_is(module, "[unknown]") && !bytes_is(module, "unknown"))
			parsed.frame.module = module;
		parsed.has_module = true;
		rest.size = open;
	}
	rest = without_offset(text_trim(rest));
	if (!is_unnamed(rest, parsed.frame.module))
		parsed.frame.function = rest;
	return parsed;
}

struct script_frame script_parse_place(struct bytes place, const struct script_shape *shape)
{
	return parse(place, shape->has_modules).frame;
}

bool script_parse_frame(struct bytes line, const struct script_shape *shape,
			struct script_frame *out)
{
	struct parsed_frame parsed = parse(line, shape->has_modules);
	bool has_tab = bytes_starts_with(line, "\t");
	*out = parsed.frame;
	if (!parsed.has_address)
		return !shape->has_addresses && has_tab && parsed.has_module;
	bool is_sure = parsed.has_module || parsed.frame.inlined || parsed.frame.is_padded;
	bool is_indented = has_tab || bytes_starts_with(line, " ");
	return shape->pads_frames ? is_sure && is_indented
				  : is_sure || (is_indented && !shape->has_modules);
}

bool script_parse_source(struct bytes line, struct script_source *out)
{
	if (line.size < 3 || !bytes_starts_with(line, "  ") || line.data[2] == ' ')
		return false;
	struct bytes text = text_trim(line);
	*out = (struct script_source){.inlined = take_suffix(&text, " (inlined)")};
	const uint8_t *note = memmem(text.data, text.size, " (discriminator ", 16);
	text.size = note ? (size_t)(note - text.data) : text.size;

	// With no line, perf prints `MODULE[ADDRESS]` or `FUNCTION+OFFSET`.
	uint8_t separator = take_suffix(&text, "]") ? '[' : ':';
	size_t start = text.size;
	uint64_t number;
	while (start && text.data[start - 1] != separator && text.data[start - 1] != '+')
		start--;
	struct bytes digits = bytes_skip(text, start);
	if (start && text.data[start - 1] != ':')
		return text_parse_hex(digits, &number);
	if (!start || !text_parse_decimal(digits, &number) || number > UINT32_MAX)
		return start && bytes_is(digits, "?");
	if (!bytes_starts_with(text, "??")) {
		out->file = bytes_head(text, start - 1);
		out->line = (uint32_t)number;
	}
	return true;
}

bool script_is_extra(struct bytes line)
{
	static const char *const prefixes[] = {
		"#", "|", "PERF_RECORD_", "ABI:", "insn:", "ilen:", "IPC:", "tracing data:", "0x",
	};
	struct bytes text = text_trim(line);
	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++) {
		if (bytes_starts_with(text, prefixes[i]))
			return true;
	}
	return bytes_starts_with(line, "\t\t"); // simpleperf's tracing data
}
