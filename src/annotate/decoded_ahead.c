#include "annotate/decoded_ahead.h"

#include "base/workers.h"

enum { PIECE_BYTES = 4 << 10, LEAST_PIECES = 4 };

void decoded_ahead_deinit(struct decoded_ahead *ahead)
{
	VECTOR_FOR_EACH(piece, &ahead->pieces) {
		vector_deinit(&piece->instructions);
		buffer_deinit(&piece->texts);
	}
	vector_deinit(&ahead->pieces);
}

static struct decoded decode_at(const struct decoded_ahead *ahead, size_t offset,
				struct buffer *text)
{
	return disassembler_decode(ahead->disassembler, bytes_skip(ahead->code, offset),
				   ahead->address + offset, text);
}

static struct symfold_error *decode_piece(void *context, size_t index)
{
	const struct decoded_ahead *ahead = context;
	// It is built here, since neighbouring pieces share a cache line.
	struct decoded_piece piece = {0};
	struct symfold_error *err = NULL;
	for (size_t at = index * PIECE_BYTES; at < (index + 1) * PIECE_BYTES && !err;) {
		struct guessed_instruction guess = {at, .text_start = buffer_size(&piece.texts)};
		guess.decoded = decode_at(ahead, at, &piece.texts);
		guess.text_size = buffer_size(&piece.texts) - guess.text_start;
		err = vector_push(&piece.instructions, guess);
		at += guess.decoded.size;
	}
	ahead->pieces.items[index] = piece;
	return err ?: buffer_check(&piece.texts);
}

struct symfold_error *decoded_ahead_run(struct decoded_ahead *ahead, unsigned jobs)
{
	size_t count = ahead->code.size / PIECE_BYTES;
	if (count < LEAST_PIECES || workers_count(jobs) == 1 ||
	    !disassembler_is_shareable(ahead->disassembler))
		return NULL;
	TRY(vector_resize(&ahead->pieces, count));
	return workers_run(jobs, count, decode_piece, ahead);
}

struct decoded decoded_ahead_take(struct decoded_ahead *ahead, size_t offset, struct buffer *text)
{
	if (offset / PIECE_BYTES >= ahead->pieces.count)
		return decode_at(ahead, offset, text);
	struct decoded_piece *piece = &ahead->pieces.items[offset / PIECE_BYTES];
	while (piece->next + 1 < piece->instructions.count &&
	       piece->instructions.items[piece->next].offset < offset)
		piece->next++;
	const struct guessed_instruction *guess = &piece->instructions.items[piece->next];
	if (guess->offset != offset)
		return decode_at(ahead, offset, text);
	buffer_append(text, bytes_head(bytes_skip(buffer_bytes(&piece->texts), guess->text_start),
				       guess->text_size));
	return guess->decoded;
}
