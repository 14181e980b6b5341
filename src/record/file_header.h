// What perf.data says about a recording besides its records, as in Linux's
// tools/perf/Documentation/perf.data-file-format.txt.
//
// perf puts its description of the machine and the events at the end, so a recorder that is
// killed leaves none. Only the table of those sections has to follow the records, so here the
// sections themselves come first, and each write of records ends with the small table.
#ifndef SYMFOLD_RECORD_FILE_HEADER_H
#define SYMFOLD_RECORD_FILE_HEADER_H

#include "record/event_set.h"

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_entry_size;
	struct file_section attrs, data, unused;
	uint64_t features[4]; // a bit for each entry of the table
};

// Zeroed, it is empty.
struct file_front {
	struct file_header header;
	struct buffer bytes; // all that precedes the records, with room for the header
	struct buffer table;
};

void file_front_deinit(struct file_front *front);
// `command` ends with NULL. The file is marked as unfinished.
MUST_USE struct symfold_error *
file_front_build(struct file_front *front, const struct event_set *events, char *const *command);
// Where the word lies that is not 0 until the file is finished.
uint64_t file_front_unfinished_offset(const struct file_front *front);

#endif
