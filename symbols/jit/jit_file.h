// A perf map or a jitdump that has been read, and what a trace shows of the process that
// should have written it. symbols/find/jit_search.h brings the two together.
#ifndef SYMFOLD_SYMBOLS_JIT_JIT_FILE_H
#define SYMFOLD_SYMBOLS_JIT_JIT_FILE_H

#include "model/evidence.h"
#include "model/trace.h"
#include "symbols/jit/jit_methods.h"

// For `began_ns`: the mapping was only listed, at the recording's start or at its end.
#define JIT_LISTED_AT_START INT64_C(-1)
#define JIT_LISTED_AT_END INT64_C(-2)

// Times are those of the trace's events.
struct jit_query {
	uint32_t pid;
	uint32_t process;      // its lifetime's index
	const char *dump_path; // as the process mapped it; NULL asks for the perf map
	// When the process mapped the jitdump, or first had memory for JIT code.
	int64_t began_ns;
	int64_t ended_ns; // INT64_MAX unless the trace has shown its end

	// The rest is for a perf map. This tells whether some method lies in the process's JIT
	// memory. If it is NULL, none has to.
	bool (*fits_memory)(const void *context, uint32_t process,
			    const struct jit_methods *methods);
	// In a container a process has another pid. This tells whether the map of that pid may
	// be some other process's. If it is NULL, no such map is taken.
	bool (*is_claimed)(const void *context, uint32_t process, uint32_t pid,
			   const struct jit_methods *methods);
	const void *context;
};

// One file's bytes and methods. The processes that a map may belong to share it.
struct jit_content {
	size_t reference_count;
	struct bytes bytes;
	bool is_mapped;
	int64_t modified_unix_ns;
	struct jit_methods methods;
};

// What a search came to. Its strings live as long as the symbolizer.
struct jit_file {
	struct jit_content *content; // NULL if none can be used
	const char *source;
	enum evidence evidence;
	enum jit_place { JIT_IN_SYSROOT, JIT_IN_CACHE, JIT_BESIDE_TRACE, JIT_IN_PLACE } place;
	// For a jitdump: how good its methods' times are, which then are the trace's.
	enum { JIT_TIMES_NONE, JIT_TIMES_ESTIMATED, JIT_TIMES_EXACT } times;

	enum reason_code reason_code;
	const char *reason;
};

// Errors give the cause; the caller adds the file's name.
MUST_USE struct symfold_error *jit_content_read_map(int fd, struct jit_content **out);
// Leaves the methods to jit_file_read_dump().
MUST_USE struct symfold_error *jit_content_map_dump(int fd, struct jit_content **out);
void jit_content_release(struct jit_content *content);
DEFINE_SCOPED(jit_content_release, struct jit_content)

enum jit_clock_verdict { JIT_CLOCK_UNKNOWN, JIT_CLOCK_AGREES, JIT_CLOCK_EARLIER, JIT_CLOCK_LATER };

// Whether a jitdump was begun when the process mapped it, if both are on one clock.
enum jit_clock_verdict jit_content_check_clock(const struct jit_content *content,
					       const struct trace *trace,
					       const struct jit_query *query);
// Reads the methods of `file->content`, a jitdump with a sound header, and sets `file->times`.
MUST_USE struct symfold_error *jit_file_read_dump(struct jit_file *file, const struct trace *trace,
						  const struct jit_query *query);

#endif
