// The plain LZ77 form of XPRESS ([MS-XCA] section 2.4), which compresses ETL buffers.
#ifndef SYMFOLD_READ_ETL_XPRESS_H
#define SYMFOLD_READ_ETL_XPRESS_H

#include "base/bytes.h"

// Unpacks until `capacity` bytes are written, or `packed` ends or contradicts
// itself. Returns how many were written; the rest of `out` is unspecified.
size_t xpress_unpack(struct bytes packed, uint8_t *out, size_t capacity);

#endif
