#include "base/output.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/atomic_file.h"
#include "base/display.h"
#include "base/file.h"

enum { BUFFER_BYTES = 128 << 10 };

struct output_state {
	struct output output;
	output_sink *sink;
	void *context;
	char *name;
	int fd;			  // written directly, or -1
	struct atomic_file *file; // or NULL
	bool is_standard;	  // standard output or error
	struct symfold_error *err;
	struct buffer scratch;
	char buffer[BUFFER_BYTES];
};

struct symfold_error *output_open_sink(output_sink *sink, void *context, struct output **out)
{
	struct output_state *state;
	TRY(ALLOCATE(state, 1));
	state->output = (struct output){state->buffer, state->buffer + BUFFER_BYTES, state};
	state->sink = sink;
	state->context = context;
	state->fd = -1;
	*out = &state->output;
	return NULL;
}

static struct symfold_error *write_to_buffer(void *context, struct bytes data)
{
	buffer_append(context, data);
	return buffer_check(context);
}

struct symfold_error *output_open_buffer(struct buffer *buffer, struct output **out)
{
	return output_open_sink(write_to_buffer, buffer, out);
}

static struct symfold_error *write_to_file(void *context, struct bytes data)
{
	struct output_state *state = context;
	struct symfold_error *err =
		file_write(state->file ? atomic_file_fd(state->file) : state->fd, data);
	return err ? error_wrap(err, "%s", state->name) : NULL;
}

// `standard_fd` is -1 to write the file at `path`. Otherwise `path` only names it in errors.
static struct symfold_error *open_file(const char *path, int standard_fd, struct output **out)
{
	SCOPED(output_destroy) struct output *output = NULL;
	TRY(output_open_sink(write_to_file, NULL, &output));
	struct output_state *state = output->state;
	state->context = state;
	state->is_standard = standard_fd >= 0;
	state->name = strdup(path);
	if (!state->name)
		return error_no_memory();

	if (state->is_standard || !atomic_file_can_replace(path)) {
		state->fd = state->is_standard
				    ? fcntl(standard_fd, F_DUPFD_CLOEXEC, 0)
				    : open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
		if (state->fd < 0)
			return error_errno("%s: cannot write", state->name);
	} else {
		struct symfold_error *err = atomic_file_create(path, &state->file);
		if (err)
			return error_wrap(err, "%s", path);
	}
	*out = TAKE(output);
	return NULL;
}

struct symfold_error *output_open(const char *path, struct output **out)
{
	return !path || !strcmp(path, "-") ? open_file("standard output", STDOUT_FILENO, out)
					   : open_file(path, -1, out);
}

struct symfold_error *output_open_standard_error(struct output **out)
{
	return open_file("standard error", STDERR_FILENO, out);
}

void output_destroy(struct output *output)
{
	if (!output)
		return;
	struct output_state *state = output->state;
	fd_close(&state->fd);
	atomic_file_destroy(state->file);
	error_destroy(state->err);
	buffer_deinit(&state->scratch);
	free(state->name);
	free(state);
}

void output_make_private(struct output *output)
{
	// This fails only on a file system that has no permissions.
	if (output->state->file)
		fchmod(atomic_file_fd(output->state->file), S_IRUSR | S_IWUSR);
}

bool output_is_terminal(const struct output *output)
{
	return output->state->fd >= 0 && isatty(output->state->fd);
}

size_t output_columns(const struct output *output)
{
	bool is_shown = output->state->is_standard || output_is_terminal(output);
	return is_shown ? display_columns(output->state->fd) : 0;
}

struct symfold_error *output_check(const struct output *output)
{
	return output->state->err ? error_copy(output->state->err) : NULL;
}

static void deliver(struct output_state *state, struct bytes data)
{
	if (!state->err && data.size)
		state->err = state->sink(state->context, data);
}

void output_flush(struct output *output)
{
	struct output_state *state = output->state;
	deliver(state, bytes_of(state->buffer, (size_t)(output->next - state->buffer)));
	output->next = state->buffer;
}

struct symfold_error *output_finish(struct output *output)
{
	struct output_state *state = output->state;
	output_flush(output);
	TRY(output_check(output));
	struct symfold_error *err = state->file ? atomic_file_commit(state->file) : NULL;
	return err ? error_wrap(err, "%s", state->name) : NULL;
}

void output_write_slowly(struct output *output, struct bytes data)
{
	output_flush(output);
	if (data.size >= BUFFER_BYTES) {
		deliver(output->state, data);
	} else {
		memcpy(output->next, data.data, data.size);
		output->next += data.size;
	}
}

void output_printf(struct output *output, const char *format, ...)
{
	struct output_state *state = output->state;
	buffer_clear(&state->scratch);
	va_list arguments;
	va_start(arguments, format);
	buffer_vprintf(&state->scratch, format, arguments);
	va_end(arguments);
	if (!state->err)
		state->err = buffer_check(&state->scratch);
	output_write(output, buffer_bytes(&state->scratch));
}

void output_u64(struct output *output, uint64_t value)
{
	char digits[20];
	size_t start = sizeof(digits);
	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	output_write(output, bytes_of(digits + start, sizeof(digits) - start));
}
