// Makes the numbered pieces of a long output on every core, and writes them in order. Only a few
// pieces for each core are in memory at a time.
#ifndef SYMFOLD_WRITE_PIECES_H
#define SYMFOLD_WRITE_PIECES_H

#include "base/output.h"

// Runs on any thread. `out` is empty.
typedef struct symfold_error *piece_maker(void *context, size_t piece, struct buffer *out);

MUST_USE struct symfold_error *pieces_write(unsigned jobs, size_t count, piece_maker *make,
					    void *context, struct output *output);

#endif
