// The lines of /proc and /sys that the recorder reads. Parsers give false for text of any other
// shape, and their views borrow it.
#ifndef SYMFOLD_RECORD_PROC_TEXT_H
#define SYMFOLD_RECORD_PROC_TEXT_H

#include "base/buffer.h"

// A line of /proc/PID/maps.
struct proc_mapping {
	uint64_t start, end, offset, inode;
	uint32_t major, minor;
	uint32_t protection, flags; // as mmap(2) has them
	struct bytes path;	    // empty for anonymous memory
};

// A line of /proc/modules. The address is 0 if it is hidden.
struct proc_module {
	struct bytes name;
	uint64_t size, address;
};

bool proc_parse_mapping(struct bytes line, struct proc_mapping *out);
bool proc_parse_module(struct bytes line, struct proc_module *out);
// Appends the CPUs of a list such as "0-3,8", which must ascend.
MUST_USE struct symfold_error *proc_parse_cpus(struct bytes text, u32_vector *out);

// Replaces `out` with a file's text. Errors name the file.
MUST_USE PRINTF_LIKE(2) struct symfold_error *proc_read(struct buffer *out, const char *path_format,
							...);
// The number in a file such as /proc/sys/kernel/perf_event_paranoid, if it can be read.
int64_t proc_read_number(const char *path, int64_t otherwise);
// Replaces `out` with the ids of a process's threads. There are none if it has gone.
MUST_USE struct symfold_error *proc_list_threads(pid_t pid, u32_vector *out);

#endif
