// symfold-indexer: reads one module's symbol files in a process of its own, since they are
// untrusted, and libdwarf is neither thread-safe nor hardened. request.h has the protocol.
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/file.h"
#include "symbols/indexer/module_index.h"

#ifndef __has_feature
#define __has_feature(name) 0
#endif

// libdwarf calls calloc() for each entry and attribute. Before 2.41, glibc's passes by the thread's
// cache of free blocks and takes a lock, where malloc() does neither. Sanitizers have their own.
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 41 &&                                \
	!defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__) &&                         \
	!__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
__attribute__((visibility("default"))) void *calloc(size_t count, size_t size)
{
	enum { MOST_CACHED_BYTES = 1024 };
	size_t bytes;
	if (__builtin_mul_overflow(count, size, &bytes) || bytes > MOST_CACHED_BYTES) {
		void *(*original)(size_t, size_t) = dlsym(RTLD_NEXT, "calloc");
		return original(count, size);
	}
	void *block = malloc(bytes);
	// The compiler would turn malloc() and memset() back into a call of this function.
	if (block)
		explicit_bzero(block, bytes);
	return block;
}
#endif

// A universal file leaves the machine whole, so all its parts count.
static struct symfold_error *find_source_text(const struct indexer_request *request,
					      struct buffer *out)
{
	const struct symbol_format *format = request->format;
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	TRY(file_map(request->files[FILE_DEBUG].fd, &content));
	struct file_parts parts = {.items[0].content = content, .count = 1};
	if (format->list_parts)
		TRY(format->list_parts(content, &parts));
	bool found = false;
	for (size_t i = 0; format->find_source_text && i < parts.count; i++)
		TRY(format->find_source_text(parts.items[i].content, &found));
	buffer_append_char(out, found);
	return buffer_check(out);
}

static struct symfold_error *serve(void)
{
	// Some versions of libdwarf print to standard output.
	SCOPED_VALUE(fd_close) int answer_fd = dup(STDOUT_FILENO);
	if (answer_fd < 0 || !freopen("/dev/null", "w", stdout))
		return error_errno("cannot redirect standard output");

	SCOPED_VALUE(file_unmap) struct bytes encoded = {0};
	SCOPED_VALUE(arena_deinit) struct arena arena = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer answer = {0};
	struct indexer_request request;
	TRY(file_map(STDIN_FILENO, &encoded));
	TRY(indexer_request_decode(encoded, &arena, &request));
	TRY(request.find_source_text ? find_source_text(&request, &answer)
				     : module_index_build(&request, &answer));
	return file_write(answer_fd, buffer_bytes(&answer));
}

int main(int argc, char **argv)
{
	if (argc > 1 || isatty(STDIN_FILENO)) {
		fputs(INDEXER_PROGRAM " is started by symfold; see `symfold --help`\n", stderr);
		return 2;
	}
	// Only symfold enforces the limits on time and memory.
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	// A crash on a damaged file is foreseen, and should leave no core behind.
	setrlimit(RLIMIT_CORE, &(struct rlimit){0});
	SCOPED(error_destroy) struct symfold_error *err = serve();
	if (err)
		fprintf(stderr, "%s\n", error_message(err));
	return err ? 1 : 0;
}
