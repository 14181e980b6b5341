#include "cache/file_head.h"

#include <elf.h>

#include "base/limits.h"
#include "cache/cabinet.h"

#define PDB_MAGIC "Microsoft C/C++ MSF 7.00\r\n"

enum { PDB_BLOCK_SIZE_AT = 32, PDB_BLOCK_COUNT_AT = 40, CABINET_SIZE_AT = 8 };

static uint64_t read_number(struct bytes head, size_t offset, size_t size, bool big_endian)
{
	struct bytes field;
	uint64_t value = 0;
	for (size_t i = 0; i < size && bytes_slice(head, offset, size, &field); i++)
		value = value << 8 | field.data[big_endian ? i : size - 1 - i];
	return value;
}

// Linkers put the section table last.
static uint64_t elf_size(struct bytes head)
{
	uint64_t class = read_number(head, EI_CLASS, 1, false);
	bool big_endian = read_number(head, EI_DATA, 1, false) == ELFDATA2MSB;
	if (class == ELFCLASS32)
		return UINT32_MAX;
	if (class != ELFCLASS64)
		return 0;
	return read_number(head, offsetof(Elf64_Ehdr, e_shoff), sizeof(Elf64_Off), big_endian)
		       ?: UINT64_MAX;
}

static uint64_t stated_size(struct bytes head)
{
	if (bytes_starts_with(head, ELFMAG))
		return elf_size(head);
	if (bytes_starts_with(head, PDB_MAGIC))
		return read_number(head, PDB_BLOCK_SIZE_AT, 4, false) *
				       read_number(head, PDB_BLOCK_COUNT_AT, 4, false)
			       ?: 1;
	if (cabinet_probe(head))
		return read_number(head, CABINET_SIZE_AT, 4, false) ?: 1;
	if (bytes_starts_with(head, "MZ"))
		return UINT32_MAX;
	// Breakpad; and the kinds of PDB that the caller will want to name, though it cannot read
	// them.
	bool is_known = bytes_starts_with(head, "MODULE ") ||
			bytes_starts_with(head, "Microsoft ") || bytes_starts_with(head, "BSJB");
	return is_known ? UINT64_MAX : 0;
}

uint64_t file_head_most_bytes(struct bytes head)
{
	uint64_t size = stated_size(head);
	return size ? saturating_add(size, LIMIT_DOWNLOAD_TRAILER_BYTES) : 0;
}
