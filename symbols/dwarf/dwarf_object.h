// libdwarf over sections that are already in memory. This pair of files hides
// the differences between its two interfaces: 20210528, and 0.11 and later.
#ifndef SYMFOLD_SYMBOLS_DWARF_DWARF_OBJECT_H
#define SYMFOLD_SYMBOLS_DWARF_DWARF_OBJECT_H

#include "base/bytes.h"
#include "base/error.h"
#include "config.h"

#ifdef HAVE_LIBDWARF_LIBDWARF_H
#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>
#else
#include <dwarf.h>
#include <libdwarf.h>
#endif

enum { DWARF_OBJECT_MOST_SECTIONS = 8 };

struct dwarf_object_section {
	const char *name;
	struct bytes content;
};

// It must not move while it is open. A zeroed one is closed.
struct dwarf_object {
	Dwarf_Debug debug;
	Dwarf_Error error; // to pass to every call
	struct dwarf_object_section sections[DWARF_OBJECT_MOST_SECTIONS + 1];
	unsigned section_count, pointer_size;
#ifdef DW_LIBDWARF_VERSION
	Dwarf_Obj_Access_Interface_a access;
#else
	Dwarf_Obj_Access_Interface access;
#endif
};

// Borrows the sections' little-endian content. libdwarf then tracks no
// allocations, so the caller frees all that it is given.
MUST_USE struct symfold_error *dwarf_object_open(struct dwarf_object *object,
						 const struct dwarf_object_section *sections,
						 size_t count, unsigned pointer_size);
void dwarf_object_close(struct dwarf_object *object);
// Takes `object->error`, for a call that did not give DW_DLV_OK.
NEW_ERROR struct symfold_error *dwarf_object_failure(struct dwarf_object *object);

MUST_USE static inline struct symfold_error *dwarf_object_require(struct dwarf_object *object,
								  int status)
{
	return status == DW_DLV_OK ? NULL : dwarf_object_failure(object);
}

// For calls where DW_DLV_NO_ENTRY is an answer.
MUST_USE static inline struct symfold_error *dwarf_object_check(struct dwarf_object *object,
								int status)
{
	return status == DW_DLV_ERROR ? dwarf_object_failure(object) : NULL;
}

DEFINE_SCOPED(dwarf_dealloc_die, struct Dwarf_Die_s)

#endif
