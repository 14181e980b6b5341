// Compresses an export.
#ifndef SYMFOLD_WRITE_GZIP_H
#define SYMFOLD_WRITE_GZIP_H

#include "base/monitor.h"
#include "base/output.h"

// `level` is gzip's, from 1 to 9. The bytes do not depend on `jobs`.
MUST_USE struct symfold_error *gzip_write(struct bytes data, int level, unsigned jobs,
					  struct monitor *monitor, struct output *output);

#endif
