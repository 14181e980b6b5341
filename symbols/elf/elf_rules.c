#include "symbols/elf/elf_rules.h"

#include "symbols/cfi/cfi.h"
#include "symbols/cfi/inferred_rules.h"
#include "symbols/cfi/stub_rules.h"

static void find_code(const struct elf_file *file, struct unwind_builder *builder)
{
	builder->code_start = UINT64_MAX;
	GElf_Phdr segment;
	for (int i = 0; elf_file_segment_at(file, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		uint64_t end = saturating_add(segment.p_vaddr, segment.p_memsz);
		builder->code_start = MIN_OF(builder->code_start, segment.p_vaddr);
		builder->code_end = MAX_OF(builder->code_end, end);
	}
}

static bool is_32bit(const struct elf_file *file)
{
	return elf_file_pointer_size(file) == 4;
}

// A section that is absent or cannot be read has no entries, and the others still count.
static struct symfold_error *open_section(struct elf_file *file, const char *name,
					  struct cfi_section *out)
{
	struct elf_section *section = elf_file_find(file, name);
	*out = (struct cfi_section){.address = section ? section->header.sh_addr : 0,
				    .is_eh_frame = !strcmp(name, ".eh_frame"),
				    .is_32bit = is_32bit(file)};
	SCOPED(error_destroy) struct symfold_error *err = elf_file_read(file, section, &out->data);
	return error_is_fatal(err) ? TAKE(err) : NULL;
}

static struct symfold_error *open_eh_frame(struct elf_file *file, struct cfi_section *out)
{
	TRY(open_section(file, ".eh_frame", out));
	GElf_Phdr segment;
	if (out->address || !elf_file_find_segment(file, PT_GNU_EH_FRAME, &segment))
		return NULL;
	// The section headers were stripped.
	struct cfi_section header = {elf_file_loaded_bytes(file, segment.p_vaddr), segment.p_vaddr,
				     .is_32bit = is_32bit(file)};
	out->address = cfi_find_eh_frame(&header);
	if (out->address)
		out->data = elf_file_loaded_bytes(file, out->address);
	return NULL;
}

static struct symfold_error *read_eh_frame(struct elf_file *file, struct unwind_builder *builder)
{
	struct cfi_section section;
	return open_eh_frame(file, &section) ?: cfi_read(&section, builder);
}

static struct symfold_error *read_debug_frame(struct elf_file *file, struct unwind_builder *builder)
{
	struct cfi_section section;
	return file ? open_section(file, ".debug_frame", &section) ?: cfi_read(&section, builder)
		    : NULL;
}

// Older linkers give libraries an entry point too, at whatever code comes first.
// The dynamic loader is the library that needs no other.
static bool can_be_started(const struct elf_file *file)
{
	GElf_Phdr segment;
	if (elf_file_find_segment(file, PT_INTERP, &segment) ||
	    !elf_file_find_segment(file, PT_DYNAMIC, &segment))
		return true;
	struct bytes tags =
		bytes_head(elf_file_loaded_bytes(file, segment.p_vaddr), segment.p_filesz);
	size_t tag_bytes = is_32bit(file) ? sizeof(Elf32_Dyn) : sizeof(Elf64_Dyn);
	for (; tags.size >= tag_bytes; tags = bytes_skip(tags, tag_bytes)) {
		if (load_le32(tags.data) == DT_NEEDED)
			return false;
	}
	return true;
}

static struct symfold_error *add_stubs(const struct elf_file *file, struct unwind_builder *builder)
{
	VECTOR_FOR_EACH(section, &file->sections) {
		if (!elf_section_is_plt(section))
			continue;
		uint64_t address = section->header.sh_addr;
		struct bytes code =
			bytes_head(elf_file_loaded_bytes(file, address), section->header.sh_size);
		TRY(stub_rules_add_plt(builder, file->header.e_machine, address, code));
	}
	return can_be_started(file) ? stub_rules_add_entry(builder, file->header.e_entry) : NULL;
}

static struct symfold_error *infer_rules(const struct elf_file *file,
					 const struct symbol_table *symbols,
					 struct unwind_builder *builder)
{
	// Go keeps frame pointers, which also lead across its switches of stacks.
	if (elf_file_find(file, ".go.buildinfo"))
		return NULL;
	struct code_section code = {.machine = file->header.e_machine, .symbols = symbols->symbols};
	VECTOR_FOR_EACH(section, &file->sections) {
		code.address = section->header.sh_addr;
		code.code = bytes_head(elf_file_loaded_bytes(file, code.address),
				       section->header.sh_size);
		if (elf_section_is_code(section))
			TRY(inferred_rules_add(builder, &code));
	}
	return NULL;
}

struct symfold_error *elf_rules_build(struct elf_file *binary, struct elf_file *debug_file,
				      const struct symbol_table *symbols, struct buffer *out)
{
	uint16_t machine = binary->header.e_machine;
	bool is_known = is_32bit(binary) ? machine == EM_386
					 : machine == EM_X86_64 || machine == EM_AARCH64;
	if (!is_known || !elf_file_is_little_endian(binary))
		return NULL;
	SCOPED_VALUE(unwind_builder_deinit) struct unwind_builder builder = {0};
	find_code(binary, &builder);
	VECTOR_FOR_EACH(symbol, &symbols->symbols)
		TRY(stub_rules_add_go_root(&builder, symbol));
	TRY(read_eh_frame(binary, &builder));
	TRY(read_debug_frame(binary, &builder));
	TRY(read_debug_frame(debug_file, &builder));
	TRY(add_stubs(binary, &builder));
	TRY(infer_rules(binary, symbols, &builder));
	return unwind_builder_finish(&builder, out);
}

static bool names_all_wanted(const symbol_list *symbols, struct wanted_addresses wanted)
{
	for (size_t i = 0; i < wanted.count; i++) {
		const struct index_symbol *symbol = symbol_list_before(symbols, wanted.items[i]);
		if (!symbol || !symbol->name.size ||
		    wanted.items[i] - symbol->start >= symbol->size)
			return false;
	}
	return wanted.items && !wanted.are_blocks;
}

struct symfold_error *elf_rules_add_bounds(struct elf_file *binary,
					   const struct symbol_table *symbols,
					   struct index_builder *builder)
{
	if (binary->header.e_type == ET_REL || !elf_file_is_little_endian(binary) ||
	    names_all_wanted(&symbols->symbols, index_builder_wanted(builder)))
		return NULL;
	struct cfi_section section;
	return open_eh_frame(binary, &section)
		       ?: cfi_add_bounds(&section, &symbols->symbols, builder);
}
