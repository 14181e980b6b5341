// The multi-stream file that holds a PDB: numbered streams, each scattered over
// blocks. Bytes are borrowed from the file wherever their blocks are adjacent.
#ifndef SYMFOLD_SYMBOLS_PDB_MSF_H
#define SYMFOLD_SYMBOLS_PDB_MSF_H

#include "base/arena.h"
#include "base/vector.h"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"

struct msf_stream {
	uint32_t size;
	const uint8_t *blocks; // their 32-bit numbers, all checked
};

struct msf {
	struct bytes file;
	uint32_t block_size;
	VECTOR(struct msf_stream) streams;
	struct arena directory;
};

// Borrows `file`. `msf` must be zeroed, and needs msf_deinit() even on failure.
MUST_USE struct symfold_error *msf_init(struct msf *msf, struct bytes file);
void msf_deinit(struct msf *msf);

// 0 for a stream that does not exist.
uint32_t msf_stream_size(const struct msf *msf, uint32_t stream);
// Scattered bytes are copied into `copies`.
MUST_USE struct symfold_error *msf_read(const struct msf *msf, uint32_t stream, uint64_t offset,
					uint64_t size, struct arena *copies, struct bytes *out);

MUST_USE static inline struct symfold_error *
msf_read_stream(const struct msf *msf, uint32_t stream, struct arena *copies, struct bytes *out)
{
	return msf_read(msf, stream, 0, msf_stream_size(msf, stream), copies, out);
}

#endif
