#include "symbols/find/kernel_facts.h"

#include <elf.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/kernel/kallsyms.h"

enum { READ_STEP_BYTES = 64 << 10 };

struct symfold_error *kernel_read_file(const char *path, size_t most, struct buffer *out)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	TRY(file_open_regular(path, &fd));
	for (size_t got = READ_STEP_BYTES; got == READ_STEP_BYTES && buffer_size(out) < most;) {
		size_t size = buffer_size(out);
		char *space = buffer_extend(out, READ_STEP_BYTES);
		TRY(buffer_check(out));
		struct symfold_error *err = file_read_at(fd, size, space, READ_STEP_BYTES, &got);
		buffer_truncate(out, size + got);
		TRY(err);
	}
	return NULL;
}

// Empty if it cannot be read.
static void read_quietly(struct search *search, const char *root, const char *path, size_t most,
			 struct buffer *out)
{
	SCOPED(error_destroy)
	struct symfold_error *err = kernel_read_file(search_rooted(search, root, path), most, out);
	if (error_is_fatal(err))
		search_survives(search, TAKE(err));
}

// "ath9k" for the module "[ath9k]".
static struct bytes bare_name(const struct search *search)
{
	struct bytes name = bytes_without_suffix(bytes_of_string(search_module(search)->name), "]");
	return bytes_skip(name, bytes_starts_with(name, "["));
}

struct identity kernel_loaded_identity(struct search *search, const char *root)
{
	const char *path =
		search->form == FORM_LINUX_KERNEL
			? "/sys/kernel/notes"
			: search_format(search, "/sys/module/%.*s/notes/.note.gnu.build-id",
					BYTES_FORMAT(text_base_name(bare_name(search))));
	SCOPED_VALUE(buffer_deinit) struct buffer notes = {0};
	read_quietly(search, root, path, READ_STEP_BYTES, &notes);
	return elf_build_id_in_notes(buffer_bytes(&notes), 4, true);
}

uint64_t kernel_loaded_address(struct search *search, const char *root)
{
	SCOPED_VALUE(buffer_deinit) struct buffer text = {0};
	if (search->form == FORM_LINUX_KERNEL) {
		read_quietly(search, root, "/proc/kallsyms", KALLSYMS_HEAD_BYTES, &text);
		return kallsyms_find(buffer_bytes(&text), search_module(search)->anchor_symbol);
	}
	read_quietly(search, root, "/proc/modules", LIMIT_KALLSYMS_BYTES, &text);
	for (struct bytes rest = buffer_bytes(&text); rest.size;) {
		// NAME SIZE USES USERS STATE ADDRESS
		struct bytes line = text_split(&rest, '\n');
		if (!bytes_equal(text_split(&line, ' '), bare_name(search)))
			continue;
		for (int i = 0; i < 4; i++)
			text_split(&line, ' ');
		uint64_t address;
		return text_parse_hex(text_split(&line, ' '), &address) ? address : 0;
	}
	return 0;
}

static const struct {
	const char *before, *after; // the release
} vmlinux_places[] = {
	{"/usr/lib/debug/boot/vmlinux-", ""},
	{"/usr/lib/debug/lib/modules/", "/vmlinux"},
	{"/lib/modules/", "/build/vmlinux"},
	{"/boot/vmlinux-", ""},
};

const char *kernel_vmlinux_path(struct search *search, const char *root, size_t index)
{
	const char *release = search->context->trace->os_release;
	if (index >= ARRAY_LENGTH(vmlinux_places) || !*release)
		return NULL;
	return search_rooted(search, root,
			     search_format(search, "%s%s%s", vmlinux_places[index].before, release,
					   vmlinux_places[index].after));
}

// The image ends with its section headers.
struct bytes own_vdso(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	return header ? bytes_of(header, header->e_shoff + header->e_shnum * header->e_shentsize)
		      : BYTES_LITERAL("");
}
