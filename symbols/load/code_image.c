#include "symbols/load/code_image.h"

#include "base/limits.h"
#include "symbols/elf/elf_probe.h"
#include "symbols/elf/relocatable.h"
#include "symbols/pdb/pe.h"
#include "symbols/pdb/pe_section.h"

void code_image_deinit(struct code_image *image)
{
	vector_deinit(&image->segments);
	vector_deinit(&image->references);
	string_pool_deinit(&image->names);
}

static enum architecture architecture_of_elf(unsigned machine)
{
	return machine == EM_X86_64    ? ARCHITECTURE_X86_64
	       : machine == EM_386     ? ARCHITECTURE_X86
	       : machine == EM_AARCH64 ? ARCHITECTURE_ARM64
				       : ARCHITECTURE_OTHER;
}

static struct symfold_error *add_reference(struct code_image *image, uint64_t address,
					   struct bytes name, uint64_t target)
{
	uint32_t id;
	if (image->references.count >= LIMIT_CODE_REFERENCES)
		return NULL;
	TRY(string_pool_intern(&image->names, name, &id));
	struct code_reference reference = {
		.address = address,
		.name = id ? string_pool_text(&image->names, id) : NULL,
		.target = target,
	};
	return vector_push(&image->references, reference);
}

static bool section_holds(const struct elf_section *section, uint64_t address)
{
	return section && address - section->header.sh_addr < section->header.sh_size;
}

static struct symfold_error *add_relocations(struct code_image *image, const struct elf_file *file,
					     const struct elf_section *section)
{
	// Other data can change while the program runs, so only the GOT tells what a call reaches.
	const struct elf_section *got = elf_file_find(file, ".got");
	const struct elf_section *lazy_got = elf_file_find(file, ".got.plt");
	const struct elf_section *patched = NULL;
	uint32_t link = section->header.sh_link, info = section->header.sh_info;
	if (file->header.e_type == ET_REL) {
		patched = info < file->sections.count ? &file->sections.items[info] : NULL;
		if (!patched || !elf_section_is_code(patched))
			return NULL;
	}
	Elf_Data *entries = elf_file_table(file, elf_file_index_of(file, section));
	Elf_Data *symbols = link < file->sections.count ? elf_file_table(file, link) : NULL;
	GElf_Rela entry;
	for (int i = 0; entries && elf_relocation_at(entries, i, &entry); i++) {
		if (!patched && !section_holds(got, entry.r_offset) &&
		    !section_holds(lazy_got, entry.r_offset))
			continue;
		int position = (int)(GELF_R_SYM(entry.r_info) & INT32_MAX);
		const char *name = NULL;
		uint64_t target = (uint64_t)entry.r_addend;
		GElf_Sym symbol;
		if (position && symbols && gelf_getsym(symbols, position, &symbol)) {
			name = elf_strptr(file->elf, file->sections.items[link].header.sh_link,
					  symbol.st_name);
			target += elf_symbol_address(file, &symbol);
		}
		// An x86 displacement counts from its own end.
		if (patched && image->architecture != ARCHITECTURE_ARM64)
			target += sizeof(uint32_t);
		TRY(add_reference(image, entry.r_offset + (patched ? patched->header.sh_addr : 0),
				  bytes_of(name, name ? strnlen(name, LIMIT_SYMBOL_BYTES) : 0),
				  target));
	}
	return NULL;
}

static struct symfold_error *parse_elf(struct bytes content, struct code_image *image)
{
	SCOPED(elf_file_destroy) struct elf_file *file = NULL;
	TRY(elf_file_open_bytes(content, &file));
	image->architecture = architecture_of_elf(file->header.e_machine);
	GElf_Phdr header;
	for (int i = 0; elf_file_segment_at(file, i, &header); i++) {
		if (header.p_type == PT_LOAD && header.p_flags & PF_X)
			TRY(vector_push(&image->segments,
					(struct segment){.address = header.p_vaddr,
							 .offset = header.p_offset,
							 .size = header.p_filesz}));
	}
	VECTOR_FOR_EACH(section, &file->sections) {
		const GElf_Shdr *own = &section->header;
		if (file->header.e_type == ET_REL && elf_section_is_code(section) &&
		    own->sh_type != SHT_NOBITS)
			TRY(vector_push(&image->segments, (struct segment){.address = own->sh_addr,
									   .offset = own->sh_offset,
									   .size = own->sh_size}));
		if (own->sh_type == SHT_RELA || own->sh_type == SHT_REL)
			TRY(add_relocations(image, file, section));
	}
	return NULL;
}

static struct symfold_error *parse_pe(struct bytes content, struct code_image *image)
{
	struct pe_code code;
	SCOPED_VALUE(vector_deinit) symbol_list imports = {0};
	TRY(pe_code(content, &code, &imports));
	image->architecture = code.architecture;
	for (size_t i = 0; i < code.sections.size / PE_SECTION_BYTES; i++) {
		struct pe_section section = pe_section_at(code.sections, i);
		if (section.executable)
			TRY(vector_push(&image->segments,
					(struct segment){.address = section.rva,
							 .offset = section.file_offset,
							 .size = section.file_size}));
	}
	VECTOR_FOR_EACH(import, &imports)
		TRY(add_reference(image, import->start, import->name, 0));
	return NULL;
}

static int compare_references(const void *left, const void *right)
{
	const struct code_reference *a = left, *b = right;
	return COMPARE(a->address, b->address);
}

struct symfold_error *code_image_parse(struct bytes file, struct code_image *out)
{
	TRY(elf_has_magic(file) ? parse_elf(file, out) : parse_pe(file, out));
	vector_sort(&out->references, compare_references);
	return NULL;
}

struct symfold_error *code_image_parse_kcore(struct bytes head, uint64_t shift,
					     struct code_image *out)
{
	if (!elf_has_magic(head) || head.size < sizeof(Elf64_Ehdr) ||
	    head.data[EI_CLASS] != ELFCLASS64 || head.data[EI_DATA] != ELFDATA2LSB)
		return error_create(ERROR_UNSUPPORTED, "not the core of a 64-bit kernel");
	out->architecture =
		architecture_of_elf(load_le16(head.data + offsetof(Elf64_Ehdr, e_machine)));
	struct cursor cursor = cursor_over(head);
	cursor_seek(&cursor, load_le64(head.data + offsetof(Elf64_Ehdr, e_phoff)));
	const uint8_t *header;
	for (size_t left = load_le16(head.data + offsetof(Elf64_Ehdr, e_phnum));
	     left && (header = cursor_take(&cursor, sizeof(Elf64_Phdr))); left--) {
		struct segment segment = {
			.address = load_le64(header + offsetof(Elf64_Phdr, p_vaddr)) - shift,
			.offset = load_le64(header + offsetof(Elf64_Phdr, p_offset)),
			.size = load_le64(header + offsetof(Elf64_Phdr, p_filesz)),
		};
		if (load_le32(header + offsetof(Elf64_Phdr, p_type)) == PT_LOAD)
			TRY(vector_push(&out->segments, segment));
	}
	return NULL;
}

bool code_image_find(const struct code_image *image, uint64_t start, uint64_t end,
		     uint64_t *offset_out)
{
	VECTOR_FOR_EACH(segment, &image->segments) {
		uint64_t skipped = start - segment->address;
		*offset_out = segment->offset + skipped;
		if (skipped < segment->size && end - start <= segment->size - skipped)
			return true;
	}
	return false;
}

const struct code_reference *code_image_reference(const struct code_image *image, uint64_t start,
						  uint64_t end)
{
	size_t next = VECTOR_PARTITION(each, &image->references, each->address < start);
	return next < image->references.count && image->references.items[next].address < end
		       ? &image->references.items[next]
		       : NULL;
}
