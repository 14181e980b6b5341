// A section header, which a PE file and its PDB store alike.
#ifndef SYMFOLD_SYMBOLS_PDB_PE_SECTION_H
#define SYMFOLD_SYMBOLS_PDB_PE_SECTION_H

#include "base/bytes.h"

enum { PE_SECTION_BYTES = 40, PE_SECTION_CODE = 0x20, PE_SECTION_EXECUTE = 0x20000000 };

struct pe_section {
	uint32_t rva, size;
	uint32_t file_offset, file_size;
	bool executable;
};

// `headers` must hold that entry.
static inline struct pe_section pe_section_at(struct bytes headers, size_t index)
{
	const uint8_t *header = headers.data + index * PE_SECTION_BYTES;
	return (struct pe_section){
		.rva = load_le32(header + 12),
		.size = load_le32(header + 8) ?: load_le32(header + 16),
		.file_offset = load_le32(header + 20),
		.file_size = load_le32(header + 16),
		.executable = load_le32(header + 36) & (PE_SECTION_CODE | PE_SECTION_EXECUTE),
	};
}

#endif
