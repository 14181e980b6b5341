#include "write/xml.h"

#include "base/text.h"

static void write_escaped(struct output *output, struct bytes text)
{
	size_t start = 0;
	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.data[i];
		if (byte != '<' && byte != '>' && byte != '&')
			continue;
		output_write(output, bytes_of(text.data + start, i - start));
		output_string(output, byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : "&amp;");
		start = i + 1;
	}
	output_write(output, bytes_skip(text, start));
}

void xml_write_text(struct output *output, struct bytes text)
{
	for (;;) {
		size_t clean = text_clean_length(text);
		write_escaped(output, bytes_head(text, clean));
		text = bytes_skip(text, clean);
		if (!text.size)
			return;
		text = bytes_skip(text, text_character_length(text));
		output_string(output, TEXT_REPLACEMENT);
	}
}

static struct symfold_error *pass_on(void *target, struct bytes data)
{
	write_escaped(target, data);
	return output_check(target);
}

struct symfold_error *xml_open_content(struct output *target, struct output **out)
{
	return output_open_sink(pass_on, target, out);
}
