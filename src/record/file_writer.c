#include "record/file_writer.h"

#include <errno.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "read/perf/perf_data.h"
#include "record/encode.h"

enum { FLUSH_EVERY_MS = 100, FLUSH_BYTES = 1 << 20 };

void file_writer_deinit(struct file_writer *writer)
{
	buffer_deinit(&writer->records);
	atomic_file_destroy(TAKE(writer->file));
	file_front_deinit(&writer->front);
}

static struct symfold_error *write_at(const struct file_writer *writer, uint64_t offset,
				      struct bytes data)
{
	int fd = atomic_file_fd(writer->file);
	return lseek(fd, (off_t)offset, SEEK_SET) < 0 ? error_errno("cannot write")
						      : file_write(fd, data);
}

static struct symfold_error *write_header(const struct file_writer *writer, bool has_table)
{
	struct file_header header = writer->front.header;
	if (!has_table)
		memset(header.features, 0, sizeof(header.features));
	return write_at(writer, 0, bytes_of(&header, sizeof(header)));
}

static uint64_t end_of_records(const struct file_writer *writer)
{
	return writer->front.header.data.offset + writer->front.header.data.size;
}

uint64_t file_writer_size(const struct file_writer *writer)
{
	return end_of_records(writer) + buffer_size(&writer->front.table);
}

// After a write that failed part of the way, the file ends with as many whole records as leave
// room for the table. That takes no space that the file does not have already.
static struct symfold_error *keep_what_fitted(struct file_writer *writer, struct bytes records)
{
	int fd = atomic_file_fd(writer->file);
	struct stat status;
	if (fstat(fd, &status))
		return error_errno("cannot write");
	while (records.size && file_writer_size(writer) + perf_record_size(records.data) <=
				       (uint64_t)status.st_size) {
		writer->front.header.data.size += perf_record_size(records.data);
		records = bytes_skip(records, perf_record_size(records.data));
	}
	TRY(write_at(writer, end_of_records(writer), buffer_bytes(&writer->front.table)));
	if (ftruncate(fd, (off_t)file_writer_size(writer)))
		return error_errno("cannot write");
	return write_header(writer, true);
}

// The new records go where the table was, so meanwhile the header says that there is none.
static struct symfold_error *write_records(struct file_writer *writer)
{
	struct buffer *records = &writer->records;
	// This lets a reader pass on the records so far, instead of sorting the whole file.
	encode_record_end(records, encode_record_begin(records, PERF_FINISHED_ROUND, 0));
	size_t size = buffer_size(records);
	buffer_append(records, buffer_bytes(&writer->front.table));
	TRY(buffer_check(records) ?: write_header(writer, false));
	struct symfold_error *err = write_at(writer, end_of_records(writer), buffer_bytes(records));
	if (err) {
		error_destroy(keep_what_fitted(writer, bytes_head(buffer_bytes(records), size)));
		return err;
	}
	writer->front.header.data.size += size;
	writer->flushed_ns = clock_now_ns(CLOCK_MONOTONIC);
	buffer_clear(records);
	return write_header(writer, true);
}

static struct symfold_error *with_name(const struct file_writer *writer, struct symfold_error *err)
{
	return err ? error_wrap(err, "%s", writer->path) : NULL;
}

static bool leads_to(const char *path, const struct stat *file)
{
	struct stat status;
	return !stat(path, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

// Two runs push a file out of ".old" too, so a slip with -o would cost the user a program or its
// input. A file with a recording's name may go whatever is in it, unless the command is given it.
static struct symfold_error *check_expendable(const char *path, const char *usual_ending,
					      char *const *command)
{
	struct stat status;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	SCOPED(error_destroy) struct symfold_error *err = file_map_path(path, &content);
	if (err || !content.size || perf_data_reader.probe(content) || stat(path, &status))
		return NULL;
	bool is_expendable = bytes_ends_with(bytes_of_string(path), usual_ending);
	for (char *const *word = command; *word; word++)
		is_expendable &= !leads_to(*word, &status);
	return is_expendable ? NULL
			     : error_create(ERROR_SYSTEM,
					    "%s is not a recording, so it will not be replaced; "
					    "choose another name with -o",
					    path);
}

// Leaves `old` empty if there is no earlier file. As for the new file, a symbolic link is followed.
static struct symfold_error *find_earlier(const char *path, char **earlier, struct buffer *old)
{
	struct stat status;
	*earlier = realpath(path, NULL);
	if (*earlier && !stat(*earlier, &status) && status.st_size)
		buffer_printf(old, "%s.old", *earlier);
	return buffer_check(old);
}

static struct symfold_error *check_path(const char *path, char *const *command)
{
	if (!*path || !strcmp(path, "-") || !atomic_file_can_replace(path))
		return error_create(ERROR_USAGE, "-o must name a regular file, and '%s' is none",
				    path);
	SCOPED(free) char *earlier = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer old = {0};
	TRY(find_earlier(path, &earlier, &old));
	if (!buffer_size(&old))
		return NULL;
	return check_expendable(earlier, ".data", command)
		       ?: check_expendable(buffer_string(&old), ".data.old", command);
}

static struct symfold_error *create_private(const char *path, struct atomic_file **out)
{
	TRY(atomic_file_create(path, out));
	// A file system without modes, such as FAT, refuses this.
	fchmod(atomic_file_fd(*out), 0600);
	return NULL;
}

struct symfold_error *file_writer_open(struct file_writer *writer, const char *path,
				       const struct event_set *events, char *const *command)
{
	writer->path = path;
	TRY(check_path(path, command));
	TRY(file_front_build(&writer->front, events, command));
	TRY(with_name(writer, create_private(path, &writer->file)));
	return with_name(writer, write_at(writer, 0, buffer_bytes(&writer->front.bytes))
					 ?: write_records(writer));
}

struct symfold_error *file_writer_publish(struct file_writer *writer)
{
	SCOPED(free) char *earlier = NULL;
	SCOPED_VALUE(buffer_deinit) struct buffer old = {0};
	TRY(find_earlier(writer->path, &earlier, &old));
	if (buffer_size(&old) && rename(earlier, buffer_string(&old)))
		return error_errno("cannot rename %s to %s", earlier, buffer_string(&old));
	struct symfold_error *err = atomic_file_commit(writer->file);
	if (err && buffer_size(&old))
		rename(buffer_string(&old), earlier);
	return with_name(writer, err);
}

struct symfold_error *file_writer_flush_if_due(struct file_writer *writer)
{
	size_t size = buffer_size(&writer->records);
	int64_t waited_ns = clock_now_ns(CLOCK_MONOTONIC) - writer->flushed_ns;
	if (size < FLUSH_BYTES && (!size || waited_ns < FLUSH_EVERY_MS * MILLISECOND_NS))
		return NULL;
	return with_name(writer, write_records(writer));
}

bool file_writer_is_in_place(const struct file_writer *writer)
{
	struct stat status;
	return !fstat(atomic_file_fd(writer->file), &status) && leads_to(writer->path, &status);
}

// A command such as `git clean` deletes the file, and another recorder in the same folder moves
// it aside. A deleted file cannot be given a name again, so it is copied.
static struct symfold_error *restore_if_displaced(struct file_writer *writer)
{
	if (file_writer_is_in_place(writer))
		return NULL;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	SCOPED(atomic_file_destroy) struct atomic_file *copy = NULL;
	struct symfold_error *err = file_map(atomic_file_fd(writer->file), &content)
					    ?: create_private(writer->path, &copy)
					    ?: file_write(atomic_file_fd(copy), content);
	if (err)
		return error_wrap(err, "%s was moved or deleted while it was recorded",
				  writer->path);
	atomic_file_destroy(writer->file);
	writer->file = TAKE(copy);
	return file_writer_publish(writer);
}

struct symfold_error *file_writer_finish(struct file_writer *writer)
{
	static const uint64_t zero;
	TRY(with_name(writer, write_records(writer)));
	TRY(with_name(writer, write_at(writer, file_front_unfinished_offset(&writer->front),
				       bytes_of(&zero, sizeof(zero)))));
	return restore_if_displaced(writer);
}
