#include "read/text/lines.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/text.h"
#include "read/reader.h"

enum encoding { UTF8, UTF8_WITH_CR, UTF16_LITTLE, UTF16_BIG };
enum { MOST_QUOTED_BYTES = 80 };

// Without a mark, UTF-16 shows in the zero halves of its first two characters.
static enum encoding encoding_of(struct bytes head)
{
	if (bytes_starts_with(head, "\xff\xfe"))
		return UTF16_LITTLE;
	if (bytes_starts_with(head, "\xfe\xff"))
		return UTF16_BIG;
	const uint8_t *byte = head.data;
	if (head.size < 4 || !byte[0] != !byte[2] || !byte[1] != !byte[3] || !byte[0] == !byte[1])
		return bytes_find(head, '\n') == head.size && bytes_find(head, '\r') + 1 < head.size
			       ? UTF8_WITH_CR
			       : UTF8;
	return byte[0] ? UTF16_LITTLE : UTF16_BIG;
}

// Gives the bytes used. Unless `is_last`, half a character is left for the next call.
static size_t append_decoded(struct buffer *out, struct bytes units, enum encoding encoding,
			     bool is_last)
{
	if (encoding == UTF8_WITH_CR) {
		char *text = buffer_extend(out, units.size);
		for (size_t i = 0; text && i < units.size; i++)
			text[i] = (char)(units.data[i] == '\r' ? '\n' : units.data[i]);
		return units.size;
	}
	size_t size = units.size & ~(size_t)1;
	if (!is_last && size && (units.data[size - 1 - (encoding == UTF16_BIG)] & 0xfc) == 0xd8)
		size -= 2;
	if (encoding == UTF16_LITTLE) {
		text_append_utf16(out, bytes_head(units, size));
		return is_last ? units.size : size;
	}
	SCOPED_VALUE(buffer_deinit) struct buffer swapped = {0};
	char *little = buffer_extend(&swapped, size);
	for (size_t i = 0; little && i < size; i++)
		little[i] = (char)units.data[i ^ 1];
	text_append_utf16(out, buffer_bytes(&swapped));
	out->failed |= swapped.failed;
	return is_last ? units.size : size;
}

struct bytes lines_decode_head(struct bytes head, struct buffer *storage)
{
	enum encoding encoding = encoding_of(head);
	if (encoding == UTF8)
		return head;
	append_decoded(storage, head, encoding, true);
	return buffer_bytes(storage);
}

struct symfold_error *lines_peek_past_preamble(struct input *input, struct bytes *head)
{
	enum { SEARCHED_BYTES = 32 * READER_HEAD_BYTES };
	TRY(input_peek(input, SEARCHED_BYTES, head));
	*head = bytes_head(*head, SEARCHED_BYTES);
	for (struct bytes rest = *head; rest.size; *head = rest) {
		struct bytes line = lines_split(&rest);
		bool is_comment = bytes_is(line, "#") || bytes_starts_with(line, "# ");
		if (!rest.size || (!is_comment && line.size < READER_HEAD_BYTES / 2))
			break;
	}
	*head = bytes_head(*head, READER_HEAD_BYTES);
	return NULL;
}

struct decoder {
	struct input *input;
	enum encoding encoding;
	struct buffer text;
	struct bytes unread;
};

static struct symfold_error *decoder_read(void *state, void *data, size_t size, size_t *read_out)
{
	enum { SURROGATE_PAIR_BYTES = 4 };
	struct decoder *decoder = state;
	if (!decoder->unread.size) {
		struct bytes units;
		TRY(input_peek(decoder->input, SURROGATE_PAIR_BYTES, &units));
		buffer_clear(&decoder->text);
		input_consume(decoder->input,
			      append_decoded(&decoder->text, units, decoder->encoding,
					     units.size < SURROGATE_PAIR_BYTES));
		TRY(buffer_check(&decoder->text));
		decoder->unread = buffer_bytes(&decoder->text);
	}
	*read_out = MIN_OF(size, decoder->unread.size);
	memcpy(data, decoder->unread.data, *read_out);
	decoder->unread = bytes_skip(decoder->unread, *read_out);
	return NULL;
}

static void decoder_destroy(void *state)
{
	buffer_deinit(&((struct decoder *)state)->text);
	free(state);
}

struct symfold_error *lines_init(struct lines *lines, struct input *input)
{
	static const struct input_source source = {decoder_read, decoder_destroy};
	struct bytes head;
	lines->raw = input;
	TRY(input_peek(input, READER_HEAD_BYTES, &head));
	if (encoding_of(head) == UTF8)
		return NULL;
	struct decoder *decoder;
	TRY(ALLOCATE(decoder, 1));
	*decoder = (struct decoder){input, encoding_of(head)};
	return input_create(input_name(input), &source, decoder, &lines->decoded);
}

void lines_deinit(struct lines *lines)
{
	input_destroy(lines->decoded);
	buffer_deinit(&lines->first_skipped);
}

// Takes all the whole lines of the window at once, so that each costs only a search.
struct symfold_error *lines_refill(struct lines *lines)
{
	struct input *input = lines->decoded ?: lines->raw;
	input_consume(input, lines->window.size);
	lines->window.size = 0;
	for (size_t searched = 0; searched <= LIMIT_LINE_BYTES;) {
		struct bytes window;
		TRY(input_peek(input, searched + 1, &window));
		const uint8_t *end = memrchr(window.data + searched, '\n', window.size - searched);
		if (end || window.size == searched) {
			window.size = end ? (size_t)(end + 1 - window.data) : window.size;
			lines->unterminated |= !end && window.size;
			lines->window = lines->rest = window;
			return NULL;
		}
		searched = window.size;
	}
	return error_create(ERROR_LIMIT, "line %" PRIu64 " is longer than the limit of %u MiB",
			    lines->number + 1, LIMIT_LINE_BYTES >> 20);
}

void lines_skip(struct lines *lines, uint64_t number, struct bytes line)
{
	if (lines->skipped++)
		return;
	lines->first_skipped_number = number;
	line = text_trim(line);
	for (size_t i = 0; i < MIN_OF(line.size, MOST_QUOTED_BYTES);) {
		struct bytes character = bytes_skip(line, i);
		character.size = text_character_length(character);
		text_append_clean(&lines->first_skipped,
				  character.data[0] == '\t' ? BYTES_LITERAL(" ") : character);
		i += character.size;
	}
	buffer_append_string(&lines->first_skipped, line.size > MOST_QUOTED_BYTES ? "..." : "");
}

struct symfold_error *lines_finish(struct lines *lines, struct trace *trace, bool found_any)
{
	const char *first = buffer_string(&lines->first_skipped);
	if (!found_any && lines->skipped)
		return error_create(ERROR_UNSUPPORTED,
				    "no line can be read as %s; line %" PRIu64 " is: %s",
				    trace->format, lines->first_skipped_number, first);
	if (lines->skipped)
		trace_report_damage(trace,
				    "skipped %" PRIu64 " unreadable line%s line %" PRIu64 ": %s",
				    lines->skipped, lines->skipped == 1 ? "," : "s; the first is",
				    lines->first_skipped_number, first);
	return NULL;
}
