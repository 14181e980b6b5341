#include "symbols/elf/dynamic.h"

#include "base/cursor.h"

static Elf_Data *table_at(const struct elf_file *file, struct bytes content, uint64_t count,
			  Elf_Type type)
{
	size_t size = gelf_fsize(file->elf, type, 1, EV_CURRENT);
	if (!size || !count || count > content.size / size)
		return NULL;
	return elf_getdata_rawchunk(file->elf, content.data - file->image.data, count * size, type);
}

// What the first entry with that tag points to; empty if there is none.
static struct bytes target_of(const struct elf_file *file, Elf_Data *entries, int64_t tag)
{
	GElf_Dyn entry;
	for (int i = 0; gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == tag)
			return elf_file_loaded_bytes(file, entry.d_un.d_ptr);
	}
	return bytes_head(file->image, 0);
}

// Only a hash table tells how many symbols there are. In GNU's, the last symbol ends
// the chain of the highest bucket.
static uint64_t count_symbols(const struct elf_file *file, Elf_Data *entries)
{
	struct cursor cursor = cursor_over(target_of(file, entries, DT_GNU_HASH));
	if (!cursor_left(&cursor)) {
		cursor = cursor_over(target_of(file, entries, DT_HASH));
		cursor_skip(&cursor, sizeof(uint32_t));
		return elf_file_word(file, &cursor);
	}
	uint32_t bucket_count = elf_file_word(file, &cursor);
	uint32_t first_hashed = elf_file_word(file, &cursor);
	uint32_t filter_words = elf_file_word(file, &cursor);
	cursor_skip(&cursor, sizeof(uint32_t));
	cursor_array(&cursor, filter_words, elf_file_pointer_size(file));
	uint64_t last = 0;
	for (uint32_t i = 0; i < bucket_count && !cursor_failed(&cursor); i++) {
		uint32_t start = elf_file_word(file, &cursor);
		last = MAX_OF(last, start);
	}
	if (last < first_hashed)
		return 0;
	cursor_array(&cursor, last - first_hashed, sizeof(uint32_t));
	while (!(elf_file_word(file, &cursor) & 1) && !cursor_failed(&cursor))
		last++;
	return cursor_failed(&cursor) ? 0 : last + 1;
}

static Elf_Data *dynamic_entries(const struct elf_file *file)
{
	GElf_Phdr header;
	struct bytes segment;
	if (!elf_file_find_segment(file, PT_DYNAMIC, &header) ||
	    !bytes_slice(file->image, header.p_offset, header.p_filesz, &segment))
		return NULL;
	return table_at(file, segment, segment.size / 2 / elf_file_pointer_size(file), ELF_T_DYN);
}

struct bytes dynamic_soname(const struct elf_file *file)
{
	Elf_Data *entries = dynamic_entries(file);
	GElf_Dyn entry;
	for (int i = 0; entries && gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag != DT_SONAME)
			continue;
		struct cursor strings = cursor_over(target_of(file, entries, DT_STRTAB));
		cursor_skip(&strings, entry.d_un.d_val);
		return cursor_cstring(&strings);
	}
	return BYTES_LITERAL("");
}

bool dynamic_symbols_find(const struct elf_file *file, struct dynamic_symbols *out)
{
	if (file->sections.count)
		return false;
	Elf_Data *entries = dynamic_entries(file);
	if (!entries)
		return false;
	uint64_t count = count_symbols(file, entries);
	out->entries = table_at(file, target_of(file, entries, DT_SYMTAB), count, ELF_T_SYM);
	out->versions = table_at(file, target_of(file, entries, DT_VERSYM), count, ELF_T_HALF);
	out->strings = target_of(file, entries, DT_STRTAB);
	return out->entries;
}
