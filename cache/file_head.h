// What the first bytes of a download tell, so that a wrong or endless one can be cut short.
#ifndef SYMFOLD_CACHE_FILE_HEAD_H
#define SYMFOLD_CACHE_FILE_HEAD_H

#include "base/bytes.h"

// The most that a symbol file or cabinet with this head can plausibly hold: UINT64_MAX if
// the head does not say, and 0 if it begins no such file.
uint64_t file_head_most_bytes(struct bytes head);

#endif
