// All that differs between libdwarf 20210528 and its current interface is here. libdwarf only
// steps through entries and decodes attributes. We decode line programs, range lists, package
// indexes and references into other files ourselves, which is faster and avoids these faults:
// - Before 0.5, DWARF 5 line sequences start in file 0, not 1.
// - 20210528 misreads DW_FORM_rnglistx as a reference, fails on the range lists in gcc's DWARF 5
//   .dwo files, and has no zstd.
// - No version reads DW_FORM_ref_sup4 or DW_FORM_ref_sup8.
#include "symbols/dwarf/dwarf_object.h"

#include <elf.h>

#ifdef DW_LIBDWARF_VERSION
typedef Dwarf_Unsigned section_number;
typedef Dwarf_Obj_Access_Section_a section_description;
typedef Dwarf_Obj_Access_Methods_a access_methods;
#define SECTION_FIELD(name) as_##name
#define METHOD(name) om_##name
#else
typedef Dwarf_Half section_number;
typedef Dwarf_Obj_Access_Section section_description;
typedef Dwarf_Obj_Access_Methods access_methods;
#define SECTION_FIELD(name) name
#define METHOD(name) name
#endif

static int get_section_info(void *context, section_number number, section_description *out,
			    int *error)
{
	const struct dwarf_object *object = context;
	if (number >= object->section_count)
		return DW_DLV_NO_ENTRY;
	*out = (section_description){
		.SECTION_FIELD(name) = object->sections[number].name,
		.SECTION_FIELD(type) = number ? SHT_PROGBITS : SHT_NULL,
		.SECTION_FIELD(size) = object->sections[number].content.size,
	};
	return DW_DLV_OK;
}

static int load_section(void *context, section_number number, Dwarf_Small **out, int *error)
{
	const struct dwarf_object *object = context;
	if (!number || number >= object->section_count)
		return DW_DLV_NO_ENTRY;
	*out = (Dwarf_Small *)object->sections[number].content.data;
	return DW_DLV_OK;
}

static Dwarf_Unsigned get_section_count(void *context)
{
	return ((const struct dwarf_object *)context)->section_count;
}

static Dwarf_Small get_length_size(void *context)
{
	return sizeof(uint32_t);
}

static Dwarf_Small get_pointer_size(void *context)
{
	return ((const struct dwarf_object *)context)->pointer_size;
}

#ifdef DW_LIBDWARF_VERSION
static Dwarf_Small get_byte_order(void *context)
{
	return DW_END_little;
}

// libdwarf checks sizes against it, and inflated sections outgrow the real file.
static Dwarf_Unsigned get_filesize(void *context)
{
	const struct dwarf_object *object = context;
	Dwarf_Unsigned size = sizeof(Elf64_Ehdr);
	for (unsigned i = 0; i < object->section_count; i++)
		size += sizeof(Elf64_Shdr) + object->sections[i].content.size;
	return size;
}
#else
static Dwarf_Endianness get_byte_order(void *context)
{
	return DW_OBJECT_LSB;
}
#endif

static const access_methods methods = {
	.METHOD(get_section_info) = get_section_info,
	.METHOD(get_byte_order) = get_byte_order,
	.METHOD(get_length_size) = get_length_size,
	.METHOD(get_pointer_size) = get_pointer_size,
	.METHOD(get_section_count) = get_section_count,
	.METHOD(load_section) = load_section,
#ifdef DW_LIBDWARF_VERSION
	.om_get_filesize = get_filesize,
#endif
};

// Tracking would put every entry and attribute in a search tree. This runs as the program loads,
// since it sets a global of libdwarf's that threads then read.
__attribute__((constructor)) static void stop_tracking_allocations(void)
{
	dwarf_set_de_alloc_flag(0);
}

struct symfold_error *dwarf_object_open(struct dwarf_object *object,
					const struct dwarf_object_section *sections, size_t count,
					unsigned pointer_size)
{
	// As in ELF, section 0 is none.
	*object = (struct dwarf_object){.sections = {{.name = ""}},
					.section_count = 1,
					.pointer_size = pointer_size,
					.access = {object, &methods}};
	for (size_t i = 0; i < MIN_OF(count, DWARF_OBJECT_MOST_SECTIONS); i++) {
		if (sections[i].content.size)
			object->sections[object->section_count++] = sections[i];
	}
	return dwarf_object_require(object, dwarf_object_init_b(&object->access, NULL, NULL,
								DW_GROUPNUMBER_ANY, &object->debug,
								&object->error));
}

void dwarf_object_close(struct dwarf_object *object)
{
	if (!object->debug)
		return;
#ifdef DW_LIBDWARF_VERSION
	dwarf_object_finish(object->debug);
#else
	dwarf_object_finish(object->debug, &object->error);
#endif
	object->debug = NULL;
}

struct symfold_error *dwarf_object_failure(struct dwarf_object *object)
{
	if (!object->error)
		return error_create(ERROR_DAMAGED, "a part that it refers to is absent");
	struct symfold_error *err = error_create(ERROR_DAMAGED, "%s", dwarf_errmsg(object->error));
	dwarf_dealloc_error(object->debug, TAKE(object->error));
	return err;
}
