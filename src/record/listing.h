// Records for what was there before the recording began, of which the kernel tells nothing. Like
// perf's, they have the time 0.
#ifndef SYMFOLD_RECORD_LISTING_H
#define SYMFOLD_RECORD_LISTING_H

#include "base/buffer.h"
#include "record/kernel_abi.h"

// Appends the mappings of the kernel and its modules.
MUST_USE struct symfold_error *listing_add_kernel(struct record_layout layout, struct buffer *out);
// Appends the names of a process's threads, and the mappings of its code.
MUST_USE struct symfold_error *listing_add_process(struct record_layout layout, pid_t pid,
						   struct buffer *out);
// Puts a build id in place of the device and the inode of a whole MMAP2, if it fits.
void listing_set_build_id(uint8_t *record, struct bytes build_id);

#endif
