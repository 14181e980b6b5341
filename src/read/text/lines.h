// Lines of UTF-8 that end in LF or CRLF, with byte order marks wherever files were
// joined. Keeps count of the unreadable ones.
#ifndef SYMFOLD_READ_TEXT_LINES_H
#define SYMFOLD_READ_TEXT_LINES_H

#include "base/buffer.h"
#include "base/input.h"
#include "base/text.h"
#include "model/trace.h"

// Set `input`, which is borrowed, and zero the rest.
struct lines {
	struct input *input;
	uint64_t number;   // of the latest line, from 1
	bool unterminated; // no line end followed it

	struct bytes window, rest;
	uint64_t skipped, first_skipped_number;
	struct buffer first_skipped;
};

void lines_deinit(struct lines *lines);
// Counts a line that could not be read.
void lines_skip(struct lines *lines, uint64_t number, struct bytes line);
// Warns of skipped lines. If nothing else was found, they are an error instead.
MUST_USE struct symfold_error *lines_finish(struct lines *lines, struct trace *trace,
					    bool found_any);

MUST_USE struct symfold_error *lines_refill(struct lines *lines);

// What follows the comments and overlong lines at the start, which can fill a probe's head.
MUST_USE struct symfold_error *lines_peek_past_preamble(struct input *input, struct bytes *head);

static inline bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

static inline struct bytes trim_end(struct bytes text)
{
	while (text.size && is_blank(text.data[text.size - 1]))
		text.size--;
	return text;
}

static inline struct bytes take_word(struct bytes *rest)
{
	size_t start = 0;
	while (start < rest->size && is_blank(rest->data[start]))
		start++;
	size_t end = start;
	while (end < rest->size && !is_blank(rest->data[end]))
		end++;
	struct bytes word = bytes_skip(bytes_head(*rest, end), start);
	*rest = bytes_skip(*rest, end);
	return word;
}

static inline struct bytes lines_skip_byte_order_mark(struct bytes text)
{
	return UNLIKELY(bytes_starts_with(text, "\xef\xbb\xbf")) ? bytes_skip(text, 3) : text;
}

// Takes the first line off `rest`, without its line end or a byte order mark.
static inline struct bytes lines_split(struct bytes *rest)
{
	struct bytes line = bytes_head(*rest, bytes_find(*rest, '\n'));
	*rest = bytes_skip(*rest, line.size + 1);
	while (line.size && line.data[line.size - 1] == '\r')
		line.size--;
	return lines_skip_byte_order_mark(line);
}

// The next lines, as far as they begin with a tab and are at hand. Valid until lines_next().
static inline struct bytes lines_peek_indented(const struct lines *lines)
{
	return bytes_head(lines->rest, text_indented_size(lines->rest));
}

// Passes over what lines_peek_indented() gave, which is `count` lines.
static inline void lines_pass(struct lines *lines, struct bytes text, size_t count)
{
	lines->rest = bytes_skip(lines->rest, text.size);
	lines->number += count;
}

// `line->data` is NULL at the end. The line is valid until the next call.
MUST_USE static inline struct symfold_error *lines_next(struct lines *lines, struct bytes *line)
{
	if (UNLIKELY(!lines->rest.size)) {
		TRY(lines_refill(lines));
		if (!lines->rest.size) {
			*line = (struct bytes){0};
			return NULL;
		}
	}
	lines->number++;
	*line = lines_split(&lines->rest);
	return NULL;
}

// Whether the latest line is where a compressed file was cut, so that it may have lost digits or
// the end of a name.
static inline bool lines_is_cut(const struct lines *lines)
{
	return lines->unterminated && input_fault(lines->input);
}

#endif
