// Writes perf.data so that it can be read at every moment: while it grows, after the recorder
// was killed, and after the disk has filled up.
#ifndef SYMFOLD_RECORD_FILE_WRITER_H
#define SYMFOLD_RECORD_FILE_WRITER_H

#include "base/atomic_file.h"
#include "record/file_header.h"

// Zero it. Errors name the file.
struct file_writer {
	struct buffer records; // append whole records here, in time order
	const char *path;
	struct atomic_file *file;
	struct file_front front;
	int64_t flushed_ns;
};

void file_writer_deinit(struct file_writer *writer);
// The file is private, and has no name yet, so an earlier one at `path` is not touched.
MUST_USE struct symfold_error *file_writer_open(struct file_writer *writer, const char *path,
						const struct event_set *events,
						char *const *command);
// Gives the file its name, and an earlier file that name with ".old".
MUST_USE struct symfold_error *file_writer_publish(struct file_writer *writer);
// Writes the records if there are many, or if they have waited a while. After a failure, the
// file holds those that fitted, and nothing more may be written.
MUST_USE struct symfold_error *file_writer_flush_if_due(struct file_writer *writer);
// Afterwards the file is at its path, even if something took it away meanwhile.
MUST_USE struct symfold_error *file_writer_finish(struct file_writer *writer);
bool file_writer_is_in_place(const struct file_writer *writer);
uint64_t file_writer_size(const struct file_writer *writer);

#endif
