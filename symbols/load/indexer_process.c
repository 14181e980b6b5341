#include "symbols/load/indexer_process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

enum { WATCH_INTERVAL_MS = 25, COMPLAINT_MOST_BYTES = 400 };

struct child {
	pid_t pid;     // 0 once reaped
	int errors_fd; // its standard error, which closes when it ends
	char complaint[COMPLAINT_MOST_BYTES];
	size_t complaint_size;
};

static int child_reap(struct child *child)
{
	// If the caller ignores SIGCHLD there is no status, and the output must speak for itself.
	int status = 0;
	while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR)
		;
	child->pid = 0;
	return status;
}

static void child_deinit(struct child *child)
{
	if (child->pid) {
		kill(child->pid, SIGKILL);
		child_reap(child);
	}
	fd_close(&child->errors_fd);
}

static struct symfold_error *locate_program(struct buffer *path)
{
	const char *chosen = secure_getenv("SYMFOLD_INDEXER");
	if (chosen && *chosen) {
		buffer_append_string(path, chosen);
		return buffer_check(path);
	}
	char self[PATH_MAX];
	ssize_t length = readlink("/proc/self/exe", self, sizeof(self));
	const char *slash = length > 0 ? memrchr(self, '/', (size_t)length) : NULL;
	// In the build tree, then in an installed tree that was moved.
	static const char *const folders[] = {"", "/../libexec/symfold"};
	for (size_t i = 0; slash && i < ARRAY_LENGTH(folders); i++) {
		buffer_printf(path, "%.*s%s/" INDEXER_PROGRAM, (int)(slash - self), self,
			      folders[i]);
		if (!access(buffer_string(path), X_OK))
			return buffer_check(path);
		buffer_clear(path);
	}
	buffer_append_string(path, PKGLIBEXECDIR "/" INDEXER_PROGRAM);
	return buffer_check(path);
}

static struct symfold_error *child_start(struct child *child, const struct indexer_request *request,
					 int request_fd, int answer_fd)
{
	SCOPED_VALUE(buffer_deinit) struct buffer program = {0};
	TRY(locate_program(&program));
	int ends[2];
	if (pipe2(ends, O_CLOEXEC))
		return error_errno("cannot start " INDEXER_PROGRAM);
	child->errors_fd = ends[0];
	SCOPED_VALUE(fd_close) int errors_fd = ends[1];

	posix_spawn_file_actions_t actions;
	if (posix_spawn_file_actions_init(&actions))
		return error_no_memory();
	char *arguments[] = {program.text.items, NULL};
	pid_t pid = 0;
	int failure = posix_spawn_file_actions_adddup2(&actions, request_fd, STDIN_FILENO)
			      ?: posix_spawn_file_actions_adddup2(&actions, answer_fd, STDOUT_FILENO)
			      ?: posix_spawn_file_actions_adddup2(&actions, errors_fd, STDERR_FILENO);
	// Duplicating a descriptor onto itself keeps it open in this child alone.
	for (size_t role = 0; role < FILE_ROLE_COUNT && !failure; role++) {
		int fd = request->files[role].fd;
		failure = fd ? posix_spawn_file_actions_adddup2(&actions, fd, fd) : 0;
	}
	failure = failure ?: posix_spawn(&pid, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (failure)
		return error_create(ERROR_SYSTEM, "cannot start %s: %s", arguments[0],
				    strerror(failure));
	child->pid = pid;
	return NULL;
}

static uint64_t setting(const char *variable, uint64_t otherwise)
{
	uint64_t value;
	bool is_set = text_parse_decimal(bytes_of_string(getenv(variable)), &value);
	return is_set && value ? value : otherwise;
}

// Memory is watched instead of capped, since sanitizers reserve terabytes and mapped
// input should not count.
static uint64_t private_megabytes(pid_t pid)
{
	char path[40], text[128];
	snprintf(path, sizeof(path), "/proc/%d/statm", (int)pid);
	SCOPED_VALUE(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof(text));
	struct bytes rest = bytes_of(text, (size_t)MAX_OF(size, 0));
	text_split(&rest, ' ');
	uint64_t resident, shared;
	if (!text_parse_decimal(text_split(&rest, ' '), &resident) ||
	    !text_parse_decimal(text_split(&rest, ' '), &shared) || shared > resident)
		return 0;
	return (resident - shared) * (uint64_t)sysconf(_SC_PAGESIZE) >> 20;
}

// False once the child has closed its standard error.
static bool child_listen(struct child *child)
{
	struct pollfd errors = {.fd = child->errors_fd, .events = POLLIN};
	if (poll(&errors, 1, WATCH_INTERVAL_MS) <= 0)
		return true;
	char text[4096];
	ssize_t size = read(child->errors_fd, text, sizeof(text));
	if (size <= 0)
		return size < 0 && errno == EINTR;
	size_t kept = MIN_OF((size_t)size, sizeof(child->complaint) - child->complaint_size);
	memcpy(child->complaint + child->complaint_size, text, kept);
	child->complaint_size += kept;
	return true;
}

static struct symfold_error *child_watch(struct child *child, const struct monitor *monitor)
{
	uint64_t installed = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t megabytes = setting("SYMFOLD_INDEXER_MEGABYTES",
				     MIN_OF(LIMIT_INDEXER_BYTES, installed / 4 * 3) >> 20);
	uint64_t seconds = setting("SYMFOLD_INDEXER_SECONDS", LIMIT_INDEXER_SECONDS);
	for (int64_t start_ms = clock_steady_ms(); child_listen(child);) {
		TRY(monitor_check(monitor));
		if ((uint64_t)(clock_steady_ms() - start_ms) / 1000 >= seconds)
			return error_create(ERROR_LIMIT,
					    "indexing took over %" PRIu64
					    " s (SYMFOLD_INDEXER_SECONDS)",
					    seconds);
		if (private_megabytes(child->pid) > megabytes)
			return error_create(ERROR_LIMIT,
					    "indexing took over %" PRIu64
					    " MB (SYMFOLD_INDEXER_MEGABYTES)",
					    megabytes);
	}
	int status = child_reap(child);
	// Ctrl-C reaches the child too, and is no crash.
	TRY(monitor_check(monitor));
	if (WIFSIGNALED(status))
		return error_create(ERROR_LIMIT, "the indexer died of signal %d", WTERMSIG(status));
	struct bytes said = text_trim(bytes_of(child->complaint, child->complaint_size));
	struct bytes complaint = text_split(&said, '\n');
	if (WEXITSTATUS(status) > (complaint.size ? 1 : 0))
		return error_create(ERROR_LIMIT, "the indexer ended with status %d",
				    WEXITSTATUS(status));
	if (WEXITSTATUS(status))
		return error_create(ERROR_DAMAGED, "%.*s", BYTES_FORMAT(complaint));
	return NULL;
}

struct symfold_error *indexer_create_channel(struct bytes content, int *fd_out)
{
	*fd_out = memfd_create(INDEXER_PROGRAM, MFD_CLOEXEC);
	if (*fd_out < 0)
		TRY(file_create_temporary(fd_out));
	TRY(file_write(*fd_out, content));
	return lseek(*fd_out, 0, SEEK_SET) ? error_errno("cannot seek") : NULL;
}

// Close `*answer_fd` even on failure.
static struct symfold_error *ask(const struct indexer_request *request,
				 const struct monitor *monitor, int *answer_fd)
{
	SCOPED_VALUE(buffer_deinit) struct buffer encoded = {0};
	indexer_request_encode(request, &encoded);
	TRY(buffer_check(&encoded));
	SCOPED_VALUE(fd_close) int request_fd = -1;
	TRY(indexer_create_channel(buffer_bytes(&encoded), &request_fd));
	TRY(indexer_create_channel(BYTES_LITERAL(""), answer_fd));

	SCOPED_VALUE(child_deinit) struct child child = {.errors_fd = -1};
	TRY(child_start(&child, request, request_fd, *answer_fd));
	return child_watch(&child, monitor);
}

struct symfold_error *indexer_run(const struct indexer_request *request,
				  const struct monitor *monitor, struct index **out)
{
	SCOPED_VALUE(fd_close) int answer_fd = -1;
	TRY(ask(request, monitor, &answer_fd));
	return index_open_fd(answer_fd, out);
}

struct symfold_error *indexer_find_source_text(const struct symbol_format *format, int fd,
					       const struct monitor *monitor, bool *out)
{
	SCOPED_VALUE(fd_close) int shared_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (shared_fd < 0)
		return error_errno("cannot pass the file to " INDEXER_PROGRAM);
	struct indexer_request request = {
		.format = format, .files[FILE_DEBUG].fd = shared_fd, .find_source_text = true};
	SCOPED_VALUE(fd_close) int answer_fd = -1;
	SCOPED_VALUE(file_unmap) struct bytes answer = {0};
	TRY(ask(&request, monitor, &answer_fd));
	TRY(file_map(answer_fd, &answer));
	if (answer.size != 1)
		return error_create(ERROR_DAMAGED, "the indexer gave no answer");
	*out = answer.data[0];
	return NULL;
}
