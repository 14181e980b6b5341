#include "record/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/text.h"
#include "record/encode.h"
#include "record/proc_text.h"
#include "symbols/find/kernel_facts.h"
#include "symbols/kernel/kallsyms.h"

// Where an MMAP2 has either a device and an inode, or a size, three zeros and a build id.
enum { FILE_FIELD_OFFSET = 40, FILE_FIELD_BYTES = 24 };
// Finding the end of the kernel's code would take all of kallsyms, which is slow to read.
enum { MOST_KERNEL_BYTES = 128 << 20 };

void listing_set_build_id(uint8_t *record, struct bytes build_id)
{
	if (!build_id.size || build_id.size > PERF_BUILD_ID_BYTES)
		return;
	struct perf_event_header header;
	memcpy(&header, record, sizeof(header));
	header.misc |= PERF_MISC_MMAP_BUILD_ID;
	memcpy(record, &header, sizeof(header));
	uint8_t *field = memset(record + FILE_FIELD_OFFSET, 0, FILE_FIELD_BYTES);
	field[0] = (uint8_t)build_id.size;
	memcpy(field + 4, build_id.data, build_id.size);
}

static void end_record(struct record_layout layout, size_t start, struct buffer *out)
{
	encode_zeros(out, layout_trailer_bytes(layout));
	encode_record_end(out, start);
}

// The kernel's own mappings have the pid NO_ID.
static void add_mapping(struct record_layout layout, uint32_t pid,
			const struct proc_mapping *mapping, struct buffer *out)
{
	size_t start = encode_record_begin(out, PERF_MMAP2,
					   pid == NO_ID ? PERF_MODE_KERNEL : PERF_MODE_USER);
	encode_u32(out, pid);
	encode_u32(out, pid == NO_ID ? 0 : pid);
	encode_u64(out, mapping->start);
	encode_u64(out, mapping->end - mapping->start);
	encode_u64(out, mapping->offset);
	encode_u32(out, mapping->major);
	encode_u32(out, mapping->minor);
	encode_u64(out, mapping->inode);
	encode_u64(out, 0); // its generation is not shown
	encode_u32(out, mapping->protection);
	encode_u32(out, mapping->flags);
	encode_text(out, mapping->path.size ? mapping->path : BYTES_LITERAL("//anon"));
	end_record(layout, start, out);
}

static void add_kernel_code(struct record_layout layout, struct proc_mapping mapping,
			    const struct buffer *notes, struct buffer *out)
{
	size_t start = buffer_size(out);
	mapping.protection = PROT_READ | PROT_EXEC;
	add_mapping(layout, NO_ID, &mapping, out);
	struct identity id = elf_build_id_in_notes(buffer_bytes(notes), 4, true);
	if (!out->failed)
		listing_set_build_id((uint8_t *)out->text.items + start,
				     bytes_of(id.bytes, id.size));
}

// What cannot be read is left out, as where /sys is missing or the addresses are hidden.
struct symfold_error *listing_add_kernel(struct record_layout layout, struct buffer *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer notes = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer modules = {0};
	error_destroy(kernel_read_file("/proc/kallsyms", KALLSYMS_HEAD_BYTES, &text));
	const char *anchor = kallsyms_find(buffer_bytes(&text), "_text") ? "_text" : "_stext";
	uint64_t start = kallsyms_find(buffer_bytes(&text), anchor);
	uint64_t end = start ? saturating_add(start, MOST_KERNEL_BYTES) : 0;

	error_destroy(proc_read(&text, "/proc/modules"));
	for (struct bytes rest = buffer_bytes(&text); rest.size;) {
		struct proc_module module;
		if (!proc_parse_module(text_split(&rest, '\n'), &module) || !module.address)
			continue;
		end = module.address > start ? MIN_OF(end, module.address) : end;
		error_destroy(proc_read(&notes, "/sys/module/%.*s/notes/.note.gnu.build-id",
					BYTES_FORMAT(module.name)));
		buffer_clear(&name);
		buffer_printf(&name, "[%.*s]", BYTES_FORMAT(module.name));
		struct proc_mapping mapping = {.start = module.address,
					       .end = saturating_add(module.address, module.size),
					       .path = buffer_bytes(&name)};
		add_kernel_code(layout, mapping, &notes, &modules);
	}

	error_destroy(proc_read(&notes, "/sys/kernel/notes"));
	buffer_clear(&name);
	buffer_printf(&name, "[kernel.kallsyms]%s", anchor);
	struct proc_mapping kernel = {
		.start = start, .end = end, .offset = start, .path = buffer_bytes(&name)};
	add_kernel_code(layout, kernel, &notes, out);
	buffer_append(out, buffer_bytes(&modules));
	return buffer_check(&name) ?: buffer_check(&modules) ?: buffer_check(out);
}

static struct symfold_error *add_thread_name(struct record_layout layout, pid_t pid, uint32_t tid,
					     struct buffer *out)
{
	SCOPED_VALUE(buffer_deinit) struct buffer name = {0};
	SCOPED(error_destroy)
	struct symfold_error *err =
		proc_read(&name, "/proc/%d/task/%" PRIu32 "/comm", (int)pid, tid);
	// The thread may have ended since it was listed.
	if (err)
		return error_is_fatal(err) ? TAKE(err) : NULL;
	size_t start = encode_record_begin(out, PERF_COMM, 0);
	encode_u32(out, (uint32_t)pid);
	encode_u32(out, tid);
	encode_text(out, bytes_head(bytes_without_suffix(buffer_bytes(&name), "\n"), UINT8_MAX));
	end_record(layout, start, out);
	return NULL;
}

struct symfold_error *listing_add_process(struct record_layout layout, pid_t pid,
					  struct buffer *out)
{
	SCOPED_VALUE(vector_deinit) u32_vector tids = {0};
	SCOPED_VALUE(buffer_deinit) struct buffer maps = {0};
	TRY(proc_list_threads(pid, &tids));
	VECTOR_FOR_EACH(tid, &tids) {
		TRY(add_thread_name(layout, pid, *tid, out));
		// A main thread that has ended before the others shows no mappings.
		if (buffer_size(&maps))
			continue;
		SCOPED(error_destroy)
		struct symfold_error *err =
			proc_read(&maps, "/proc/%d/task/%" PRIu32 "/maps", (int)pid, *tid);
		if (err && !error_is(err, ERROR_NOT_FOUND) && error_errno_value(err) != ESRCH)
			return TAKE(err);
	}
	for (struct bytes rest = buffer_bytes(&maps); rest.size;) {
		struct proc_mapping mapping;
		if (proc_parse_mapping(text_split(&rest, '\n'), &mapping) &&
		    mapping.protection & PROT_EXEC)
			add_mapping(layout, (uint32_t)pid, &mapping, out);
	}
	return buffer_check(out);
}
