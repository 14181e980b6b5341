#include "record/tracefs.h"

#include <linux/mount.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "base/text.h"
#include "record/encode.h"
#include "record/proc_text.h"

struct events_folder {
	char path[48];
	int mount_fd; // -1 unless the path leads through a mount of our own
};

static void events_folder_deinit(struct events_folder *folder)
{
	fd_close(&folder->mount_fd);
}

// The mount is attached nowhere, so no other process sees it, and it ends with the descriptor.
// glibc has no wrappers for these calls before 2.36.
static int mount_privately(void)
{
	SCOPED_VALUE(fd_close) int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	if (context < 0 || syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		return -1;
	return (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
}

static struct symfold_error *find_events_folder(struct events_folder *out)
{
	static const char *const mount_points[] = {"/sys/kernel/tracing",
						   "/sys/kernel/debug/tracing"};
	for (size_t i = 0; i < ARRAY_LENGTH(mount_points); i++) {
		snprintf(out->path, sizeof(out->path), "%s/events", mount_points[i]);
		if (!access(out->path, X_OK))
			return NULL;
	}
	// Containers and machines without systemd tend to leave tracefs unmounted.
	out->mount_fd = mount_privately();
	if (out->mount_fd < 0)
		return error_create(ERROR_SYSTEM,
				    "tracepoints need root, or a tracefs at /sys/kernel/tracing "
				    "that you may read; a container must be given one");
	snprintf(out->path, sizeof(out->path), "/proc/self/fd/%d/events", out->mount_fd);
	return NULL;
}

static struct symfold_error *read_tracepoint_file(const struct events_folder *folder,
						  struct bytes name, const char *file,
						  struct buffer *out)
{
	struct bytes system = text_split(&name, ':');
	return proc_read(out, "%s/%.*s/%.*s/%s", folder->path, BYTES_FORMAT(system),
			 BYTES_FORMAT(name), file);
}

struct symfold_error *tracefs_find(struct bytes name, uint64_t *id_out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED_VALUE(events_folder_deinit) struct events_folder folder = {.mount_fd = -1};
	TRY(find_events_folder(&folder));
	SCOPED(error_destroy)
	struct symfold_error *err = bytes_find(name, '/') < name.size
					    ? NULL
					    : read_tracepoint_file(&folder, name, "id", &text);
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
	SCOPED_VALUE(events_folder_deinit) struct events_folder folder = {.mount_fd = -1};
	TRY(find_events_folder(&folder));
	encode_c_string(out, BYTES_LITERAL("\027\010\104tracing0.6"));
	buffer_append_char(out, 0); // not big-endian
	buffer_append_char(out, sizeof(long));
	encode_u32(out, (uint32_t)sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
		TRY(proc_read(&text, "%s/%s", folder.path, headers[i]));
		encode_c_string(out, bytes_of_string(headers[i]));
		encode_block(out, &text);
	}
	encode_u32(out, 0); // events of ftrace's own
	// A system may be listed more than once, so each tracepoint stands in one by itself.
	encode_u32(out, (uint32_t)count);
	for (size_t i = 0; i < count; i++) {
		struct bytes name = bytes_of_string(names[i]);
		TRY(read_tracepoint_file(&folder, name, "format", &text));
		encode_c_string(out, text_split(&name, ':'));
		encode_u32(out, 1);
		encode_block(out, &text);
	}
	encode_u32(out, 0); // kallsyms
	encode_u32(out, 0); // formats of printk
	encode_u64(out, 0); // names of processes
	return buffer_check(out);
}
