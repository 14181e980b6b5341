#include "base/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/read_watch.h"
#include "base/relay.h"
#include "base/vector.h"

// Small enough to stay in the second-level cache between the copy and the parse.
enum { WINDOW_BYTES = 256 << 10 };

struct input {
	char *name;
	const struct input_source *source;
	void *state;
	uint8_t *window;
	size_t capacity, start, end;
	uint64_t offset, stray_bytes;
	bool ended;
	struct symfold_error *fault;
	int64_t modified_ns;
	unsigned jobs;
};

struct file_state {
	int fd;
	bool seekable;
	uint64_t position, size;
	struct monitor *monitor;
};

static struct symfold_error *file_source_read(void *state, void *data, size_t size,
					      size_t *read_out)
{
	struct file_state *file = state;
	ssize_t count;
	do {
		TRY(monitor_progress(file->monitor, "reading", file->position, file->size));
		count = file->seekable ? pread(file->fd, data, size, (off_t)file->position)
				       : read(file->fd, data, size);
	} while (count < 0 && errno == EINTR);
	if (count < 0)
		return error_errno("cannot read");
	file->position += (size_t)count;
	*read_out = (size_t)count;
	return NULL;
}

static void file_source_destroy(void *state)
{
	fd_close(&((struct file_state *)state)->fd);
	free(state);
}

DEFINE_SCOPED(file_source_destroy, struct file_state)

static const struct input_source file_source = {file_source_read, file_source_destroy};

static struct symfold_error *memory_source_read(void *state, void *data, size_t size,
						size_t *read_out)
{
	struct bytes *rest = state;
	*read_out = MIN_OF(size, rest->size);
	if (*read_out)
		memcpy(data, rest->data, *read_out);
	*rest = bytes_skip(*rest, *read_out);
	return NULL;
}

static const struct input_source memory_source = {memory_source_read, free};

struct symfold_error *input_create(const char *name, const struct input_source *source, void *state,
				   struct input **out)
{
	SCOPED(input_destroy) struct input *input = calloc(1, sizeof(*input));
	if (!input) {
		source->destroy(state);
		return error_no_memory();
	}
	input->source = source;
	input->state = state;
	input->name = strdup(name);
	input->jobs = 1;
	input->capacity = WINDOW_BYTES;
	input->window = malloc(input->capacity);
	if (!input->name || !input->window)
		return error_no_memory();
	*out = TAKE(input);
	return NULL;
}

struct symfold_error *input_open(const char *path, struct monitor *monitor, struct input **out)
{
	bool is_stdin = !strcmp(path, "-");
	SCOPED(file_source_destroy) struct file_state *file = NULL;
	TRY(ALLOCATE(file, 1));
	file->monitor = monitor;
	file->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct stat status;
	if (file->fd < 0 || fstat(file->fd, &status))
		return error_errno("cannot open");
	read_watch_note(&status);
	bool regular = S_ISREG(status.st_mode);
	// Files under /proc claim to be empty, and standard input may be half read.
	file->seekable = regular && status.st_size && lseek(file->fd, 0, SEEK_CUR) == 0;
	file->size = file->seekable ? (uint64_t)status.st_size : 0;

	int64_t modified_ns = regular ? file_modified_ns(file->fd) : 0;
	TRY(input_create(is_stdin ? "standard input" : path, &file_source, TAKE(file), out));
	(*out)->modified_ns = modified_ns;
	return NULL;
}

struct symfold_error *input_open_memory(const char *name, struct bytes data, struct input **out)
{
	struct bytes *rest;
	TRY(ALLOCATE(rest, 1));
	*rest = data;
	return input_create(name, &memory_source, rest, out);
}

void input_destroy(struct input *input)
{
	if (!input)
		return;
	input->source->destroy(input->state);
	error_destroy(input->fault);
	free(input->window);
	free(input->name);
	free(input);
}

const char *input_name(const struct input *input)
{
	return input->name;
}

uint64_t input_offset(const struct input *input)
{
	return input->offset;
}

const struct symfold_error *input_fault(const struct input *input)
{
	return input->fault;
}

uint64_t input_stray_bytes(const struct input *input)
{
	return input->stray_bytes;
}

void input_set_stray_bytes(struct input *input, uint64_t count)
{
	input->stray_bytes = count;
}

int64_t input_modified_ns(const struct input *input)
{
	return input->modified_ns;
}

void input_set_modified_ns(struct input *input, int64_t modified_ns)
{
	input->modified_ns = modified_ns;
}

void input_set_jobs(struct input *input, unsigned jobs)
{
	input->jobs = jobs;
}

// Adds the number of bytes that it reads to `*count`.
static struct symfold_error *read_source(struct input *input, uint8_t *data, size_t size,
					 size_t *count)
{
	size_t added = 0;
	struct symfold_error *err = input->source->read(input->state, data, size, &added);
	*count += added;
	input->ended = !err && !added;
	if (error_is(err, ERROR_TRUNCATED)) {
		input->fault = TAKE(err);
		input->ended = true;
	}
	return err;
}

static struct symfold_error *fill(struct input *input)
{
	if (input->start) {
		input->end -= input->start;
		memmove(input->window, input->window + input->start, input->end);
		input->start = 0;
	}
	if (input->end > input->capacity / 2) {
		uint8_t *grown = realloc(input->window, 2 * input->capacity);
		if (!grown)
			return error_no_memory();
		input->window = grown;
		input->capacity *= 2;
	}
	return read_source(input, input->window + input->end, input->capacity - input->end,
			   &input->end);
}

struct symfold_error *input_peek(struct input *input, size_t size, struct bytes *out)
{
	while (input->end - input->start < size && !input->ended)
		TRY(fill(input));
	*out = bytes_of(input->window + input->start, input->end - input->start);
	return NULL;
}

void input_consume(struct input *input, size_t size)
{
	input->start += size;
	input->offset += size;
}

struct symfold_error *input_skip(struct input *input, uint64_t size)
{
	size_t held = input->end - input->start;
	struct file_state *file = input->source == &file_source ? input->state : NULL;
	if (size > held && file && file->seekable && file->position < file->size) {
		// What a plain file is known to hold need not be read.
		uint64_t unread = MIN_OF(size - held, file->size - file->position);
		input_consume(input, held);
		file->position += unread;
		input->offset += unread;
		size -= held + unread;
	}
	while (size) {
		struct bytes window;
		TRY(input_peek(input, 1, &window));
		if (!window.size)
			break;
		size_t step = (size_t)MIN_OF(window.size, size);
		input_consume(input, step);
		size -= step;
	}
	return NULL;
}

struct symfold_error *input_verify(struct input *input)
{
	return input->source == &file_source ? NULL : input_skip(input, UINT64_MAX);
}

// The kernel caches a file in pages as large as the writes, and large ones are cheap to map.
enum { SPOOL_PIECE_BYTES = 1 << 20 };

// A second thread writes the temporary file, which saves the decompressor's wait for that.
struct spooling {
	int fd;
	struct relay *relay;
	VECTOR(uint8_t) pieces[RELAY_SLOTS];
};

static void spooling_deinit(struct spooling *spooling)
{
	relay_destroy(spooling->relay);
	for (size_t i = 0; i < RELAY_SLOTS; i++)
		vector_deinit(&spooling->pieces[i]);
}

static struct symfold_error *write_piece(void *context, size_t slot)
{
	const struct spooling *spooling = context;
	struct symfold_error *err = file_write(
		spooling->fd, bytes_of(spooling->pieces[slot].items, spooling->pieces[slot].count));
	return err ? error_wrap(err, "unpacking to a temporary file (see TMPDIR)") : NULL;
}

static struct symfold_error *copy_rest(struct input *input, struct file_state *file)
{
	SCOPED_VALUE(spooling_deinit) struct spooling spooling = {.fd = file->fd};
	TRY(relay_create(input->jobs, RELAY_SLOTS, write_piece, &spooling, &spooling.relay));
	for (size_t slot = 0;;) {
		__auto_type piece = &spooling.pieces[slot];
		piece->count = 0;
		TRY(vector_reserve(piece, SPOOL_PIECE_BYTES));
		TRY(vector_append(piece, input->window + input->start, input->end - input->start));
		input->start = input->end;
		while (piece->count < SPOOL_PIECE_BYTES && !input->ended)
			TRY(read_source(input, piece->items + piece->count,
					SPOOL_PIECE_BYTES - piece->count, &piece->count));
		file->size += piece->count;
		if (input->ended)
			return relay_wait(spooling.relay) ?: write_piece(&spooling, slot);
		TRY(relay_pass(spooling.relay, &slot));
	}
}

static struct symfold_error *spool(struct input *input)
{
	SCOPED(file_source_destroy) struct file_state *file = NULL;
	TRY(ALLOCATE(file, 1));
	file->seekable = true;
	TRY(file_create_temporary(&file->fd));
	TRY(copy_rest(input, file));
	input->source->destroy(input->state);
	input->source = &file_source;
	input->state = TAKE(file);
	input_rewind(input);
	return NULL;
}

struct symfold_error *input_seekable(struct input *input, int *fd_out, uint64_t *size_out)
{
	if (input->source != &file_source || !((struct file_state *)input->state)->seekable)
		TRY(spool(input));
	const struct file_state *file = input->state;
	*fd_out = file->fd;
	*size_out = file->size;
	return NULL;
}

void input_rewind(struct input *input)
{
	((struct file_state *)input->state)->position = 0;
	input->offset = input->start = input->end = 0;
	input->ended = false;
}
