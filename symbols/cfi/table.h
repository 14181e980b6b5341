// Looks rules up in a module's unwind table, whose bytes are untrusted. The indexer stores the
// table in an index of its own, so a warm run maps it and parses nothing. It reads the rules in
// one pass over each function, where libdwarf runs a function's instructions again for each row.
//
// All numbers are little-endian:
//   header        u64 base address, u64 count of rows
//   rows, sorted  u32 start, from the base; u32 offset of the rule, or 0xffffffff for none
//   each rule     u8 flags, u8 return register, u8 count of recipes, a zero; the recipes, the
//                 CFA's first; their expressions. Equal rules are stored once.
//   a recipe      u8 register, u8 method, u16 base, i32 operand, as in rule.h
#ifndef SYMFOLD_SYMBOLS_CFI_TABLE_H
#define SYMFOLD_SYMBOLS_CFI_TABLE_H

#include "symbols/cfi/rule.h"

// A row is where it starts, counted from `base`, and where its rule is in `rules`.
enum { UNWIND_ROW_BYTES = 8 };

struct unwind_table {
	uint64_t base;
	struct bytes rows, rules;
};

// Borrows `data`. A table that is too short for its rows is empty.
struct unwind_table unwind_table_open(struct bytes data);
// `address` is an ELF virtual address.
struct unwind_rule unwind_table_find(const struct unwind_table *table, uint64_t address);

#endif
