// Bytes written once and read back later. A few megabytes stay in memory and
// the rest goes to a temporary file, so that memory does not follow the length
// of a trace. A zeroed spool is empty.
#ifndef SYMFOLD_READ_ETL_SPOOL_H
#define SYMFOLD_READ_ETL_SPOOL_H

#include "base/bytes.h"
#include "base/vector.h"

struct spool {
	VECTOR(uint8_t) tail;
	uint64_t bytes_in_file;
	bool has_file;
	int fd;
};

void spool_deinit(struct spool *spool);
MUST_USE struct symfold_error *spool_append(struct spool *spool, struct bytes data,
					    uint64_t *offset_out);
// Reads back what one append wrote.
MUST_USE struct symfold_error *spool_read(const struct spool *spool, uint64_t offset, void *data,
					  size_t size);

#endif
