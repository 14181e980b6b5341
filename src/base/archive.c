#include "base/archive.h"

#include <fcntl.h>

#include "base/buffer.h"
#include "base/decompress.h"
#include "base/file.h"
#include "base/lazy/libzip.h"

// The record that ends a zip (APPNOTE.TXT 4.3.16), and the one that precedes it in zip64.
enum { END_BYTES = 22, END_DIRECTORY_SIZE = 12, END_DIRECTORY_OFFSET = 16, LOCATOR_BYTES = 20 };

struct archive {
	struct input *input;
	uint64_t packed_bytes;
	struct monitor *monitor;
	zip_t *zip;
	// Counted across members, since they can overlap in the file.
	uint64_t unpacked_bytes;
};

struct member {
	struct archive *archive;
	zip_file_t *file;
	uint64_t position, size;
};

static struct symfold_error *describe(zip_error_t *error)
{
	if (libzip.zip_error_code_zip(error) == ZIP_ER_MEMORY)
		return error_no_memory();
	return error_create(ERROR_DAMAGED, "the zip data cannot be read (%s)",
			    libzip.zip_error_strerror(error));
}

bool archive_probe(struct bytes head)
{
	return bytes_starts_with(head, "PK\3\4") || bytes_starts_with(head, "PK\5\6");
}

struct symfold_error *archive_open(struct input *input, struct monitor *monitor,
				   struct archive **out)
{
	SCOPED(input_destroy) struct input *owned = input;
	SCOPED(archive_destroy) struct archive *archive = NULL;
	TRY(libzip_load());
	TRY(ALLOCATE(archive, 1));
	archive->input = TAKE(owned);
	archive->monitor = monitor;

	int fd, code;
	TRY(input_seekable(input, &fd, &archive->packed_bytes));
	SCOPED_VALUE(fd_close) int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (copy < 0)
		return error_errno("cannot open");
	archive->zip = libzip.zip_fdopen(copy, 0, &code);
	if (!archive->zip && code == ZIP_ER_NOZIP)
		return error_create(
			ERROR_TRUNCATED,
			"the zip has no directory at its end; it is probably cut short");
	if (!archive->zip) {
		zip_error_t error;
		libzip.zip_error_init_with_code(&error, code);
		struct symfold_error *err = describe(&error);
		libzip.zip_error_fini(&error);
		return err;
	}
	copy = -1; // libzip has closed it
	*out = TAKE(archive);
	return NULL;
}

void archive_destroy(struct archive *archive)
{
	if (!archive)
		return;
	if (archive->zip)
		libzip.zip_discard(archive->zip);
	input_destroy(archive->input);
	free(archive);
}

const char *archive_name(const struct archive *archive)
{
	return input_name(archive->input);
}

// libzip passes over such bytes in silence, and its own strict mode refuses sound zips.
struct symfold_error *archive_find_stray_bytes(struct archive *archive, bool *out)
{
	int fd, comment_size = 0;
	uint64_t file_size;
	TRY(input_seekable(archive->input, &fd, &file_size));
	libzip.zip_get_archive_comment(archive->zip, &comment_size, ZIP_FL_ENC_RAW);
	uint64_t end_offset = file_size - (uint64_t)comment_size - END_BYTES;
	uint8_t tail[LOCATOR_BYTES + END_BYTES] = {0};
	const uint8_t *end = tail + LOCATOR_BYTES;
	size_t before = MIN_OF(end_offset, LOCATOR_BYTES), size;
	TRY(file_read_at(fd, end_offset - before, tail + LOCATOR_BYTES - before, before + END_BYTES,
			 &size));
	uint64_t directory_end = (uint64_t)load_le32(end + END_DIRECTORY_OFFSET) +
				 load_le32(end + END_DIRECTORY_SIZE);
	*out = input_stray_bytes(archive->input) || memcmp(end, "PK\5\6", 4) ||
	       (directory_end != end_offset && memcmp(tail, "PK\6\7", 4));
	return NULL;
}

size_t archive_count(const struct archive *archive)
{
	return (size_t)libzip.zip_get_num_entries(archive->zip, 0);
}

const char *archive_member_name(const struct archive *archive, size_t index)
{
	return libzip.zip_get_name(archive->zip, index, ZIP_FL_ENC_GUESS) ?: "";
}

bool archive_find(const struct archive *archive, const char *name, size_t *index_out)
{
	zip_int64_t index = libzip.zip_name_locate(archive->zip, name, ZIP_FL_ENC_GUESS);
	*index_out = (size_t)index;
	return index >= 0;
}

static struct symfold_error *member_read(void *state, void *data, size_t size, size_t *read_out)
{
	struct member *member = state;
	struct archive *archive = member->archive;
	TRY(monitor_progress(archive->monitor, "unpacking", member->position, member->size));
	zip_int64_t count = libzip.zip_fread(member->file, data, size);
	if (count < 0)
		return describe(libzip.zip_file_get_error(member->file));
	*read_out = (size_t)count;
	member->position += *read_out;
	archive->unpacked_bytes += *read_out;
	return decompress_check_expansion(archive->packed_bytes, archive->unpacked_bytes);
}

static void member_destroy(void *state)
{
	struct member *member = state;
	libzip.zip_fclose(member->file);
	free(member);
}

static const struct input_source member_source = {member_read, member_destroy};

struct symfold_error *archive_open_member(struct archive *archive, size_t index, struct input **out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	buffer_printf(&name, "%s:%s", archive_name(archive), archive_member_name(archive, index));
	TRY(buffer_check(&name));

	SCOPED(free) struct member *member = NULL;
	TRY(ALLOCATE(member, 1));
	zip_stat_t status;
	if (!libzip.zip_stat_index(archive->zip, index, 0, &status))
		member->file = libzip.zip_fopen_index(archive->zip, index, 0);
	if (!member->file)
		return describe(libzip.zip_get_error(archive->zip));
	member->archive = archive;
	member->size = status.size;
	return input_create(buffer_string(&name), &member_source, TAKE(member), out);
}
