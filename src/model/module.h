// A body of code that a trace mentions, with all that helps to find its symbols.
#ifndef SYMFOLD_MODEL_MODULE_H
#define SYMFOLD_MODEL_MODULE_H

#include "model/evidence.h"
#include "model/identity.h"

enum module_kind {
	MODULE_UNKNOWN,
	MODULE_NATIVE,
	MODULE_KERNEL,
	MODULE_JIT,
	MODULE_PREJIT,
	MODULE_INTERPRETED,
};

// Where a module's names come from, which also says what an offset into it is:
// an address minus its region's start, plus the region's offset.
enum module_form {
	FORM_NONE,	    // only the trace can name it
	FORM_ELF,	    // offsets are file offsets
	FORM_VDSO,	    // likewise, but there is no file
	FORM_PE,	    // offsets are RVAs
	FORM_MACH_O,	    // offsets count from the image's header
	FORM_IL,	    // the trace names it; its PDB gives lines by il_address()
	FORM_LINUX_KERNEL,  // offsets are run-time addresses
	FORM_LINUX_MODULE,  // offsets are run-time addresses
	FORM_ANONYMOUS,	    // executable memory of one process; offsets are run-time addresses
	FORM_JIT_DUMP_FILE, // mapped only to announce the file
};

// Strings belong to the trace and are never NULL once it holds the module.
struct module {
	enum module_kind kind;
	enum module_form form;
	const char *name;	   // "libc.so.6", "ntdll.dll", "[kernel.kallsyms]", "[jit]"
	const char *path;	   // as recorded
	struct identity id;	   // a build id or a PDB
	struct identity image_id;  // the PE itself
	uint64_t inode;		   // 0 if not recorded
	uint64_t inode_generation; // likewise; tells apart files that had the same inode
	uint32_t pid;		   // FORM_ANONYMOUS and FORM_JIT_DUMP_FILE
	// `id` comes from a list by path, so it may be that of a later file at the path.
	bool id_is_of_path;
	bool was_superseded; // another file at its path was mapped after it
	int64_t mapped_ns;   // when it was first mapped, by the times of the trace's events
	// Whether its file is known to have been written over in place between two mappings.
	enum { NEVER_REWRITTEN, MAPPED_BEFORE_REWRITING, MAPPED_AFTER_REWRITING } rewriting;
	// The first mapping. It places a kernel module, and finds the executable
	// segment when there is only a debug file.
	uint64_t map_start, map_size, map_offset;
	// Offsets are addresses less that of the file's first segment, as FORM_MACH_O's always are.
	bool has_relative_offsets;
	// FORM_ELF: if not 0, the file is a zip, and the module is its member at this offset.
	uint64_t zip_offset;
	// FORM_LINUX_KERNEL: a symbol and its address while recording, 0 if hidden.
	const char *anchor_symbol;
	uint64_t anchor_address;
	// Names that the recorder stored: one of `trace.name_tables`, or 0, and what to
	// add to an offset to look it up there. Symbol files come first.
	uint32_t name_table_plus_one;
	uint64_t name_table_shift;
};

static inline struct module module_of_anonymous_code(uint32_t pid)
{
	return (struct module){
		.kind = MODULE_JIT, .form = FORM_ANONYMOUS, .name = "[jit]", .pid = pid};
}

const char *module_kind_name(enum module_kind kind);

#endif
