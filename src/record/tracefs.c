#include "record/tracefs.h"

#include <errno.h>

#include "base/text.h"
#include "record/encode.h"
#include "record/proc_text.h"

static struct symfold_error *find_events_folder(const char **out)
{
	static const char *const folders[] = {"/sys/kernel/tracing/events",
					      "/sys/kernel/debug/tracing/events"};
	bool is_forbidden = false;
	for (size_t i = 0; i < ARRAY_LENGTH(folders); i++) {
		*out = folders[i];
		if (!access(*out, X_OK))
			return NULL;
		is_forbidden |= errno == EACCES;
	}
	return error_create(
		ERROR_SYSTEM,
		is_forbidden ? "tracepoints need root, or read access to /sys/kernel/tracing"
			     : "tracepoints need `mount -t tracefs nodev /sys/kernel/tracing`");
}

static struct symfold_error *read_tracepoint_file(struct bytes name, const char *file,
						  struct buffer *out)
{
	const char *folder;
	TRY(find_events_folder(&folder));
	struct bytes system = text_split(&name, ':');
	return proc_read(out, "%s/%.*s/%.*s/%s", folder, BYTES_FORMAT(system), BYTES_FORMAT(name),
			 file);
}

struct symfold_error *tracefs_find(struct bytes name, uint64_t *id_out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED(error_destroy)
	struct symfold_error *err =
		bytes_find(name, '/') < name.size ? NULL : read_tracepoint_file(name, "id", &text);
	if (err && !error_is(err, ERROR_NOT_FOUND))
		return TAKE(err);
	struct bytes lines = buffer_bytes(&text);
	if (!text_parse_decimal(text_split(&lines, '\n'), id_out))
		return error_create(ERROR_USAGE,
				    "the kernel has no tracepoint '%.*s'; "
				    "/sys/kernel/tracing/available_events lists them",
				    BYTES_FORMAT(name));
	return NULL;
}

static void encode_c_string(struct buffer *out, struct bytes text)
{
	buffer_append(out, text);
	buffer_append_char(out, '\0');
}

static void encode_block(struct buffer *out, const struct buffer *text)
{
	encode_u64(out, buffer_size(text));
	buffer_append(out, buffer_bytes(text));
}

// The layout is that of tools/perf/util/trace-event-info.c in Linux.
struct symfold_error *tracefs_describe(const char *const *names, size_t count, struct buffer *out)
{
	static const char *const headers[] = {"header_page", "header_event"};
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	const char *folder;
	TRY(find_events_folder(&folder));
	encode_c_string(out, BYTES_LITERAL("\027\010\104tracing0.6"));
	buffer_append_char(out, 0); // not big-endian
	buffer_append_char(out, sizeof(long));
	encode_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
		TRY(proc_read(&text, "%s/%s", folder, headers[i]));
		encode_c_string(out, bytes_of_string(headers[i]));
		encode_block(out, &text);
	}
	encode_u32(out, 0); // events of ftrace's own
	// A system may be listed more than once, so each tracepoint stands in one by itself.
	encode_u32(out, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		struct bytes name = bytes_of_string(names[i]);
		TRY(read_tracepoint_file(name, "format", &text));
		encode_c_string(out, text_split(&name, ':'));
		encode_u32(out, 1);
		encode_block(out, &text);
	}
	encode_u32(out, 0); // kallsyms
	encode_u32(out, 0); // formats of printk
	encode_u64(out, 0); // names of processes
	return buffer_check(out);
}
