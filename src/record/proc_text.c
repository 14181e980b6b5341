#include "record/proc_text.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/limits.h"
#include "base/text.h"
#include "symbols/find/kernel_facts.h"

// START-END rwxp OFFSET MAJOR:MINOR INODE   PATH
bool proc_parse_mapping(struct bytes line, struct proc_mapping *out)
{
	uint64_t major, minor;
	if (!text_parse_hex(text_split(&line, '-'), &out->start) ||
	    !text_parse_hex(text_split(&line, ' '), &out->end) || out->end <= out->start)
		return false;
	struct bytes access = text_split(&line, ' ');
	if (access.size != 4 || !text_parse_hex(text_split(&line, ' '), &out->offset) ||
	    !text_parse_hex(text_split(&line, ':'), &major) ||
	    !text_parse_hex(text_split(&line, ' '), &minor) ||
	    !text_parse_decimal(text_split(&line, ' '), &out->inode))
		return false;
	out->major = (uint32_t)major;
	out->minor = (uint32_t)minor;
	out->protection = (access.data[0] == 'r' ? PROT_READ : 0) |
			  (access.data[1] == 'w' ? PROT_WRITE : 0) |
			  (access.data[2] == 'x' ? PROT_EXEC : 0);
	out->flags = access.data[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	// A file's name may end in a space.
	while (bytes_starts_with(line, " "))
		line = bytes_skip(line, 1);
	out->path = line;
	return line.size < LIMIT_MAPPED_PATH_BYTES;
}

// NAME SIZE USES USERS STATE ADDRESS
bool proc_parse_module(struct bytes line, struct proc_module *out)
{
	out->name = text_split(&line, ' ');
	if (!out->name.size || out->name.size > NAME_MAX ||
	    bytes_find(out->name, '/') < out->name.size ||
	    !text_parse_decimal(text_split(&line, ' '), &out->size))
		return false;
	for (int skipped = 0; skipped < 3; skipped++)
		text_split(&line, ' ');
	return text_parse_hex(text_split(&line, ' '), &out->address);
}

struct symfold_error *proc_parse_cpus(struct bytes text, u32_vector *out)
{
	uint64_t least = 0;
	text = text_trim(text_split(&text, '\n'));
	do {
		struct bytes range = text_split(&text, ','), from = text_split(&range, '-');
		uint64_t first, last;
		if (!text_parse_decimal(from, &first) ||
		    !text_parse_decimal(range.size ? range : from, &last) || first < least ||
		    last < first || last >= LIMIT_CPU_COUNT)
			return error_create(ERROR_DAMAGED, "not a list of CPUs");
		for (least = first; least <= last; least++)
			TRY(vector_push(out, (uint32_t)least));
	} while (text.size);
	return NULL;
}

struct symfold_error *proc_read(struct buffer *out, const char *path_format, ...)
{
	SCOPED_VALUE(buffer_deinit) struct buffer path = {0};
	va_list arguments;
	va_start(arguments, path_format);
	buffer_vprintf(&path, path_format, arguments);
	va_end(arguments);
	TRY(buffer_check(&path));
	buffer_clear(out);
	struct symfold_error *err = kernel_read_file(buffer_string(&path), LIMIT_PROC_BYTES, out);
	return err ? error_wrap(err, "%s", buffer_string(&path)) : NULL;
}

int64_t proc_read_number(const char *path, int64_t otherwise)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED(error_destroy) struct symfold_error *err = proc_read(&text, "%s", path);
	char *end;
	int64_t number = strtoll(buffer_string(&text), &end, 10);
	return err || end == buffer_string(&text) ? otherwise : number;
}

DEFINE_SCOPED(closedir, DIR)

struct symfold_error *proc_list_threads(pid_t pid, u32_vector *out)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d/task", (int)pid);
	out->count = 0;
	SCOPED(closedir) DIR *tasks = opendir(path);
	if (!tasks)
		return errno == ENOENT || errno == ESRCH ? NULL : error_errno("%s", path);
	for (const struct dirent *task; (task = readdir(tasks));) {
		uint64_t tid;
		if (text_parse_decimal(bytes_of_string(task->d_name), &tid) && tid <= INT_MAX)
			TRY(vector_push(out, (uint32_t)tid));
	}
	return NULL;
}
