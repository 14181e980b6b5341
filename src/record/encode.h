// Appends the parts of perf.data, whose numbers are in this machine's byte order.
#ifndef SYMFOLD_RECORD_ENCODE_H
#define SYMFOLD_RECORD_ENCODE_H

#include "base/buffer.h"
#include "record/kernel_abi.h"

static inline void encode_u32(struct buffer *out, uint32_t value)
{
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static inline void encode_u64(struct buffer *out, uint64_t value)
{
	buffer_append(out, bytes_of(&value, sizeof(value)));
}

static inline void encode_zeros(struct buffer *out, size_t count)
{
	char *zeros = buffer_extend(out, count);
	if (zeros)
		memset(zeros, 0, count);
}

// With at least one NUL, up to a multiple of 8 bytes.
static inline size_t encoded_text_bytes(struct bytes text)
{
	return text.size / 8 * 8 + 8;
}

static inline void encode_text(struct buffer *out, struct bytes text)
{
	buffer_append(out, text);
	encode_zeros(out, encoded_text_bytes(text) - text.size);
}

// Gives where the record starts, for encode_record_end().
static inline size_t encode_record_begin(struct buffer *out, uint32_t type, uint16_t misc)
{
	size_t start = buffer_size(out);
	struct perf_event_header header = {.type = type, .misc = misc};
	buffer_append(out, bytes_of(&header, sizeof(header)));
	return start;
}

// What every record but a sample ends in.
static inline void encode_trailer(struct buffer *out, struct record_layout layout, uint32_t pid,
				  struct record_origin origin)
{
	encode_u32(out, pid);
	encode_u32(out, origin.tid);
	encode_u64(out, origin.time);
	encode_u64(out, origin.cpu);
	if (layout.has_id)
		encode_u64(out, origin.id);
}

static inline void encode_record_end(struct buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(buffer_size(out) - start);
	if (!out->failed)
		memcpy(out->text.items + start + offsetof(struct perf_event_header, size), &size,
		       sizeof(size));
}

#endif
