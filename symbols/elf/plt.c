#include "symbols/elf/plt.h"

#include "base/cursor.h"
#include "base/map.h"
#include "symbols/elf/relocatable.h"
#include "symbols/elf/symbol_table.h"

struct plt {
	struct elf_file *file;
	struct index_builder *builder;
	VECTOR(struct bytes) names;
	struct map slots;      // a slot's address to a position in `names`
	struct map resolvers;  // an indirect function's resolver, to a rank and such a position
	u64_vector lazy_slots; // in the order of the PLT's own relocations
	uint64_t got_address;
	struct buffer name;
};

static void plt_deinit(struct plt *plt)
{
	vector_deinit(&plt->names);
	map_deinit(&plt->slots);
	map_deinit(&plt->resolvers);
	vector_deinit(&plt->lazy_slots);
	buffer_deinit(&plt->name);
}

static struct symfold_error *read_resolvers(struct plt *plt, uint32_t type)
{
	const struct elf_section *section = elf_file_find_type(plt->file, type);
	Elf_Data *entries = elf_file_table_of_type(plt->file, type);
	GElf_Sym symbol;
	for (int i = 0; entries && gelf_getsym(entries, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_GNU_IFUNC)
			continue;
		struct bytes name = elf_symbol_name(plt->file, section, &symbol);
		uint64_t *best;
		TRY(map_slot(&plt->resolvers, symbol.st_value, &best));
		*best = MAX_OF(*best, map_key(elf_symbol_rank(&symbol, name), plt->names.count));
		TRY(vector_push(&plt->names, name));
	}
	return NULL;
}

static struct symfold_error *read_relocations(struct plt *plt, const struct elf_section *section)
{
	const struct elf_file *file = plt->file;
	Elf_Data *entries = elf_file_table(file, elf_file_index_of(file, section));
	Elf_Data *symbols = elf_file_table(file, section->header.sh_link);
	bool is_lazy = bytes_ends_with(bytes_of_string(section->name), ".plt");
	GElf_Rela entry;
	for (int i = 0; entries && elf_relocation_at(entries, i, &entry); i++) {
		if (is_lazy)
			TRY(vector_push(&plt->lazy_slots, entry.r_offset));
		int position = (int)(GELF_R_SYM(entry.r_info) & INT32_MAX);
		GElf_Sym symbol;
		if (!position) {
			uint32_t name = map_find_id(&plt->resolvers, entry.r_addend);
			if (name != NO_ID)
				TRY(map_set(&plt->slots, entry.r_offset, name));
		} else if (symbols && gelf_getsym(symbols, position, &symbol)) {
			const struct elf_section *table =
				&file->sections.items[section->header.sh_link];
			TRY(map_set(&plt->slots, entry.r_offset, plt->names.count));
			TRY(vector_push(&plt->names, elf_symbol_name(file, table, &symbol)));
		}
	}
	return NULL;
}

// Each decoder gives the slot of the stub that begins at `address`, or 0.
typedef uint64_t stub_decoder(const struct plt *plt, struct cursor *code, uint64_t address);

static bool skip_bytes(struct cursor *code, const char *expected)
{
	bool present = bytes_starts_with(cursor_rest(code), expected);
	cursor_skip(code, present ? strlen(expected) : 0);
	return present;
}

static uint64_t decode_x86(const struct plt *plt, struct cursor *code, uint64_t address)
{
	bool is_64 = plt->file->header.e_machine == EM_X86_64;
	skip_bytes(code, is_64 ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb"); // endbr
	if (skip_bytes(code, "\x41\xbb")) // mold's mov $index, %r11d
		cursor_skip(code, 4);
	skip_bytes(code, "\xf2");	    // bnd
	if (skip_bytes(code, "\xff\x25")) { // jmp *slot
		uint32_t operand = cursor_le32(code);
		return is_64 ? address + code->offset + (int32_t)operand : operand;
	}
	if (skip_bytes(code, "\xff\xa3")) // jmp *slot(%ebx)
		return (uint32_t)(plt->got_address + cursor_le32(code));
	if (!skip_bytes(code, "\x68")) // push $relocation, in the lazy half of a split stub
		return 0;
	size_t position = cursor_le32(code) / (is_64 ? 1 : sizeof(Elf32_Rel));
	return position < plt->lazy_slots.count ? plt->lazy_slots.items[position] : 0;
}

static uint64_t decode_aarch64(const struct plt *plt, struct cursor *code, uint64_t address)
{
	skip_bytes(code, "\x5f\x24\x03\xd5"); // bti c
	uint64_t page = (address + code->offset) & ~UINT64_C(0xfff);
	uint32_t adrp = cursor_le32(code);
	uint32_t ldr = cursor_le32(code);
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;
	uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	return page + (int64_t)(int32_t)(pages << 11) * 2 + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

// add ip, pc, #a; add ip, ip, #b (once or twice); ldr pc, [ip, #c]!
static uint64_t decode_arm(const struct plt *plt, struct cursor *code, uint64_t address)
{
	uint32_t slot = address + 8, word = cursor_le32(code);
	if (word >> 12 != 0xe28fc)
		return 0;
	do {
		unsigned rotation = (word >> 8 & 15) * 2;
		slot += (word & 0xff) >> rotation | (word & 0xff) << (-rotation & 31);
		word = cursor_le32(code);
	} while (word >> 12 == 0xe28cc);
	return word >> 12 == 0xe5bcf ? slot + (word & 0xfff) : 0;
}

static const struct machine {
	uint16_t number;
	uint8_t alignment;
	stub_decoder *decode;
} machines[] = {
	{EM_X86_64, 16, decode_x86},
	{EM_386, 16, decode_x86},
	{EM_AARCH64, 4, decode_aarch64},
	{EM_ARM, 4, decode_arm},
};

// A stub reaches to the next one, so that its size need not be known.
static struct symfold_error *add_stubs(struct plt *plt, const struct machine *machine,
				       struct elf_section *section)
{
	struct bytes content;
	TRY(elf_file_read(plt->file, section, &content));
	size_t step = machine->alignment;
	// x86 stubs that are never lazy take 8 bytes, unless they begin with endbr.
	if (step > 8 && content.size > 7 && content.data[0] == 0xff && content.data[6] == 0x66)
		step = 8;
	for (size_t offset = 0; offset < content.size; offset += step) {
		struct cursor code = cursor_over(bytes_head(bytes_skip(content, offset), 16));
		struct index_symbol stub = {.start = section->header.sh_addr + offset,
					    .limit = section->header.sh_addr + content.size};
		uint64_t slot = machine->decode(plt, &code, stub.start);
		if (!slot || cursor_failed(&code))
			continue;
		uint32_t name = map_find_id(&plt->slots, slot);
		if (name != NO_ID && plt->names.items[name].size) {
			buffer_clear(&plt->name);
			buffer_printf(&plt->name, "%.*s@plt", BYTES_FORMAT(plt->names.items[name]));
			TRY(buffer_check(&plt->name));
			stub.name = buffer_bytes(&plt->name);
		}
		TRY(index_builder_add_symbol(plt->builder, &stub));
		offset += (code.offset - 1) / step * step;
	}
	return NULL;
}

static bool holds_stubs(const struct plt *plt, const struct elf_section *section)
{
	return elf_section_is_plt(section) &&
	       index_builder_wants(plt->builder, section->header.sh_addr,
				   section->header.sh_addr + section->header.sh_size);
}

struct symfold_error *plt_index(struct elf_file *binary, struct index_builder *builder)
{
	SCOPED_VALUE(plt_deinit) struct plt plt = {binary, builder};
	const struct machine *machine = NULL;
	for (size_t i = 0; i < ARRAY_LENGTH(machines); i++) {
		if (machines[i].number == binary->header.e_machine)
			machine = &machines[i];
	}
	bool is_wanted = false;
	VECTOR_FOR_EACH(section, &binary->sections)
		is_wanted |= holds_stubs(&plt, section);
	if (!machine || !is_wanted)
		return NULL;

	const struct elf_section *got =
		elf_file_find(binary, ".got.plt") ?: elf_file_find(binary, ".got");
	plt.got_address = got ? got->header.sh_addr : 0;
	TRY(read_resolvers(&plt, SHT_DYNSYM) ?: read_resolvers(&plt, SHT_SYMTAB));
	VECTOR_FOR_EACH(section, &binary->sections) {
		const GElf_Shdr *header = &section->header;
		if ((header->sh_type == SHT_RELA || header->sh_type == SHT_REL) &&
		    header->sh_flags & SHF_ALLOC)
			TRY(read_relocations(&plt, section));
	}
	VECTOR_FOR_EACH(section, &binary->sections) {
		if (holds_stubs(&plt, section))
			TRY(add_stubs(&plt, machine, section));
	}
	return NULL;
}
