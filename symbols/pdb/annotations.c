#include "symbols/pdb/annotations.h"

// Those that are left out concern columns, and have one operand.
enum opcode {
	END = 0,
	SET_OFFSET = 1,
	SET_CHUNK = 2,
	ADVANCE = 3,
	SET_LENGTH = 4,
	SET_FILE = 5,
	ADVANCE_LINE = 6,
	ADVANCE_BOTH = 11,
	SET_LENGTH_AND_ADVANCE = 12,
	LAST_OPCODE = 13,
};

// 1, 2 or 4 bytes, big-endian; the top bits of the first tell which.
static uint32_t operand(struct cursor *program)
{
	uint32_t value = cursor_u8(program);
	if (value < 0x80)
		return value;
	if (value >= 0xe0)
		cursor_fail(program);
	unsigned more = value < 0xc0 ? 1 : 3;
	for (value &= 0x3f; more; more--)
		value = value << 8 | cursor_u8(program);
	return value;
}

static uint32_t with_sign(uint32_t value)
{
	return value & 1 ? -(value >> 1) : value >> 1;
}

struct symfold_error *annotations_decode(struct cursor program, struct pdb_line origin,
					 pdb_lines *lines)
{
	struct pdb_line row = origin;
	// The last row has no end yet. It is empty, and so ignored, until it gets one.
	bool open = false;
	while (cursor_left(&program)) {
		uint32_t opcode = operand(&program);
		uint32_t value = operand(&program);
		uint32_t advance = opcode == SET_LENGTH_AND_ADVANCE ? operand(&program) : value;
		// Offsets into a separated chunk must not be taken for the procedure's.
		if (opcode == END || opcode > LAST_OPCODE || (opcode == SET_CHUNK && value) ||
		    cursor_failed(&program))
			break;

		switch (opcode) {
		case SET_OFFSET:
			row.start = origin.start + value;
			continue;
		case SET_FILE:
			row.file = value;
			continue;
		case ADVANCE_LINE:
			row.line += with_sign(value);
			continue;
		case SET_LENGTH:
			if (open)
				vector_last(lines)->end = vector_last(lines)->start + value;
			open = false;
			row.start += value;
			continue;
		case ADVANCE_BOTH:
			row.line += with_sign(value >> 4);
			advance = value & 0xf;
			break;
		case ADVANCE:
		case SET_LENGTH_AND_ADVANCE:
			break;
		default:
			continue;
		}

		row.start += advance;
		if (open)
			vector_last(lines)->end = row.start;
		open = opcode != SET_LENGTH_AND_ADVANCE;
		row.end = open ? row.start : row.start + value;
		row.order = (uint32_t)lines->count;
		TRY(vector_push(lines, row));
	}
	return NULL;
}
