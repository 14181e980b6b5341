#include "symbols/dwarf/entry.h"

#include "symbols/dwarf/entry_name.h"

struct symfold_error *debug_file_open(struct debug_file *file)
{
	// Split sections get plain names, or libdwarf would look for their skeleton.
	static const enum debug_section needed[] = {DEBUG_INFO,	    DEBUG_ABBREV,      DEBUG_STR,
						    DEBUG_LINE_STR, DEBUG_STR_OFFSETS, DEBUG_ADDR};
	struct dwarf_object_section sections[ARRAY_LENGTH(needed)];
	for (size_t i = 0; i < ARRAY_LENGTH(needed); i++)
		sections[i] = (struct dwarf_object_section){debug_section_name(needed[i]),
							    file->sections.of[needed[i]]};
	return dwarf_object_open(&file->object, sections, ARRAY_LENGTH(needed),
				 file->sections.pointer_size);
}

void debug_file_close(struct debug_file *file)
{
	dwarf_object_close(&file->object);
	map_deinit(&file->units);
	arena_deinit(&file->arena);
	entry_names_destroy(file->names);
	*file = (struct debug_file){0};
}

struct debug_file debug_file_narrow(struct debug_file *whole, uint64_t offset, uint64_t size)
{
	struct debug_file file = {.sections = whole->sections,
				  .alternate = whole->alternate,
				  .whole = whole,
				  .offset_in_whole = offset};
	struct bytes *info = &file.sections.of[DEBUG_INFO];
	*info = bytes_head(bytes_skip(*info, offset), size);
	return file;
}

struct symfold_error *debug_file_next_unit(struct debug_file *file, Dwarf_Die *out)
{
	struct dwarf_object *object = &file->object;
	Dwarf_Unsigned length, type_offset, next;
	Dwarf_Off abbreviations;
	Dwarf_Half version, address_size, offset_size, extension_size, type;
	Dwarf_Sig8 signature;
	*out = NULL;
	int status = dwarf_next_cu_header_d(object->debug, true, &length, &version, &abbreviations,
					    &address_size, &offset_size, &extension_size,
					    &signature, &type_offset, &next, &type, &object->error);
	if (status != DW_DLV_OK)
		return dwarf_object_check(object, status);
	return dwarf_object_require(
		object, dwarf_siblingof_b(object->debug, NULL, true, out, &object->error));
}

struct symfold_error *debug_file_die_at(struct debug_file *file, uint64_t offset, Dwarf_Die *out)
{
	struct dwarf_object *object = &file->object;
	if (offset >= file->sections.of[DEBUG_INFO].size)
		return error_create(ERROR_DAMAGED, "a reference points past .debug_info");
	if (!object->debug)
		TRY(debug_file_open(file));
	return dwarf_object_require(
		object, dwarf_offdie_b(object->debug, offset, true, out, &object->error));
}

static struct symfold_error *read_unit(struct unit *unit)
{
	struct dwarf_object *object = &unit->file->object;
	SCOPED(dwarf_dealloc_die) Dwarf_Die root = NULL;
	TRY(debug_file_die_at(unit->file, unit->root_offset, &root));
	Dwarf_Bool is_info, is_dwo;
	Dwarf_Half extension_size;
	Dwarf_Sig8 *signature = NULL;
	Dwarf_Off offset;
	Dwarf_Unsigned length;
	TRY(dwarf_object_require(object,
				 dwarf_cu_header_basics(root, &unit->version, &is_info, &is_dwo,
							&unit->offset_size, &unit->address_size,
							&extension_size, &signature, &offset,
							&length, &object->error)));
	unit->offset = offset;
	unit->end_offset = offset + length;
	if (unit->address_size != 4 && unit->address_size != 8)
		return error_create(ERROR_UNSUPPORTED, "addresses of %u bytes", unit->address_size);
	TRY(entry_read(unit->file, root, ~AT_BIT(AT_NAME), &unit->root));
	unit->dwo_id = signature && unit->version >= 5 ? load_le64(signature->signature)
						       : entry_number(&unit->root, AT_DWO_ID);
	return NULL;
}

struct symfold_error *debug_file_unit_of(struct debug_file *file, Dwarf_Die die, struct unit **out)
{
	struct dwarf_object *object = &file->object;
	Dwarf_Off root_offset;
	TRY(dwarf_object_require(object,
				 dwarf_CU_dieoffset_given_die(die, &root_offset, &object->error)));
	const uint64_t *known = map_find(&file->units, root_offset);
	if (known) {
		*out = (struct unit *)(uintptr_t)*known; // NOLINT(performance-no-int-to-ptr)
		return NULL;
	}
	*out = arena_allocate(&file->arena, sizeof(**out));
	if (!*out)
		return error_no_memory();
	**out = (struct unit){.file = file, .root_offset = root_offset};
	TRY(read_unit(*out));
	return map_set(&file->units, root_offset, (uintptr_t)*out);
}

bool unit_is_same(const struct unit *unit, const struct unit *other)
{
	return unit == other ||
	       (other->file == unit->file->whole && other->offset == unit->file->offset_in_whole);
}

bool die_has_children(Dwarf_Die die)
{
	Dwarf_Half has_children = 0;
	dwarf_die_abbrev_children_flag(die, &has_children);
	return has_children;
}

struct symfold_error *die_first_child(struct debug_file *file, Dwarf_Die die, Dwarf_Die *out)
{
	return die_has_children(die)
		       ? dwarf_object_check(&file->object,
					    dwarf_child(die, out, &file->object.error))
		       : NULL;
}

struct symfold_error *die_next_sibling(struct debug_file *file, Dwarf_Die die, Dwarf_Die *out)
{
	struct dwarf_object *object = &file->object;
	SCOPED(dwarf_dealloc_die) Dwarf_Die next = NULL;
	int status = dwarf_siblingof_b(object->debug, die, true, &next, &object->error);
	if (status != DW_DLV_OK)
		return dwarf_object_check(object, status);
	if (die_offset(file, next) <= die_offset(file, die))
		return error_create(ERROR_DAMAGED, "an entry's sibling comes before it");
	*out = TAKE(next);
	return NULL;
}

bool die_points_to_sibling(struct debug_file *file, Dwarf_Die die)
{
	Dwarf_Bool has_pointer = false;
	int status = dwarf_hasattr(die, DW_AT_sibling, &has_pointer, &file->object.error);
	// Any damage comes up again when the sibling is sought.
	error_destroy(dwarf_object_check(&file->object, status));
	return has_pointer;
}

// Asking for a child leaves libdwarf at the following entry. Its check of a sibling then tells
// where that is, when given an entry that lies elsewhere.
uint64_t die_following_offset(struct debug_file *file, Dwarf_Die leaf)
{
	SCOPED(dwarf_dealloc_die) Dwarf_Die child = NULL;
	Dwarf_Off offset = 0;
	int status = dwarf_child(leaf, &child, &file->object.error);
	error_destroy(dwarf_object_check(&file->object, status));
	return status == DW_DLV_NO_ENTRY &&
			       dwarf_validate_die_sibling(leaf, &offset) == DW_DLV_ERROR
		       ? offset
		       : 0;
}

// These two fail only when given no entry.
unsigned die_tag(struct debug_file *file, Dwarf_Die die)
{
	Dwarf_Half tag = 0;
	dwarf_tag(die, &tag, &file->object.error);
	return tag;
}

uint64_t die_offset(struct debug_file *file, Dwarf_Die die)
{
	Dwarf_Off offset = 0;
	dwarf_dieoffset(die, &offset, &file->object.error);
	return offset;
}

static enum attribute_kind kind_of(unsigned code)
{
	// One more than the kind, so that 0 is none.
	static const uint8_t standard[] = {
		[DW_AT_name] = 1 + AT_NAME,
		[DW_AT_linkage_name] = 1 + AT_LINKAGE_NAME,
		[DW_AT_abstract_origin] = 1 + AT_ORIGIN,
		[DW_AT_specification] = 1 + AT_ORIGIN,
		[DW_AT_external] = 1 + AT_EXTERNAL,
		[DW_AT_declaration] = 1 + AT_DECLARATION,
		[DW_AT_low_pc] = 1 + AT_LOW_PC,
		[DW_AT_high_pc] = 1 + AT_HIGH_PC,
		[DW_AT_ranges] = 1 + AT_RANGES,
		[DW_AT_call_file] = 1 + AT_CALL_FILE,
		[DW_AT_call_line] = 1 + AT_CALL_LINE,
		[DW_AT_call_column] = 1 + AT_CALL_COLUMN,
		[DW_AT_decl_file] = 1 + AT_DECL_FILE,
		[DW_AT_decl_line] = 1 + AT_DECL_LINE,
		[DW_AT_language] = 1 + AT_LANGUAGE,
		[DW_AT_stmt_list] = 1 + AT_LINE_PROGRAM,
		[DW_AT_comp_dir] = 1 + AT_DIRECTORY,
		[DW_AT_dwo_name] = 1 + AT_DWO_NAME,
		[DW_AT_addr_base] = 1 + AT_ADDR_BASE,
		[DW_AT_str_offsets_base] = 1 + AT_STR_OFFSETS_BASE,
		[DW_AT_rnglists_base] = 1 + AT_RNGLISTS_BASE,
	};
	if (code < ARRAY_LENGTH(standard))
		return standard[code] ? standard[code] - 1 : AT_COUNT;
	switch (code) {
	case DW_AT_MIPS_linkage_name:
		return AT_LINKAGE_NAME;
	case DW_AT_GNU_discriminator:
		return AT_DISCRIMINATOR;
	case DW_AT_GNU_dwo_name:
		return AT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return AT_DWO_ID;
	case DW_AT_GNU_addr_base:
		return AT_ADDR_BASE;
	case DW_AT_GNU_ranges_base:
		return AT_SPLIT_RANGES_BASE;
	default:
		return AT_COUNT;
	}
}

bool form_is_address_index(unsigned form)
{
	return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static bool form_is_string_index(unsigned form)
{
	return form == DW_FORM_strx || form == DW_FORM_GNU_str_index ||
	       (form >= DW_FORM_strx1 && form <= DW_FORM_strx4);
}

static int decode_number(Dwarf_Attribute attribute, unsigned form, Dwarf_Unsigned *out,
			 Dwarf_Error *error)
{
	switch (form) {
	case DW_FORM_addr:
		return dwarf_formaddr(attribute, out, error);
	case DW_FORM_data1:
	case DW_FORM_data2:
	case DW_FORM_data4:
	case DW_FORM_data8:
	case DW_FORM_udata:
		return dwarf_formudata(attribute, out, error);
	case DW_FORM_sdata:
	case DW_FORM_implicit_const: // which 20210528 will not read as unsigned
		return dwarf_formsdata(attribute, (Dwarf_Signed *)out, error);
	case DW_FORM_flag_present:
	case DW_FORM_flag: {
		Dwarf_Bool flag = false;
		int status = dwarf_formflag(attribute, &flag, error);
		*out = flag;
		return status;
	}
	case DW_FORM_ref_sig8: // a type unit, which holds no code
		return DW_DLV_NO_ENTRY;
	default:
		if (form_is_address_index(form))
			return dwarf_get_debug_addr_index(attribute, out, error);
		if (form_is_string_index(form))
			return dwarf_get_debug_str_index(attribute, out, error);
		return dwarf_global_formref(attribute, out, error);
	}
}

static bool form_is_text(unsigned form)
{
	return form == DW_FORM_string || form == DW_FORM_line_strp;
}

// 20210528 misreads the first of these, and no version reads the next two. Of the last, libdwarf
// checks each string byte by byte, though most names that come with a linkage name go unused.
static bool form_needs_own_decoding(unsigned form)
{
	return form == DW_FORM_rnglistx || form == DW_FORM_ref_sup4 || form == DW_FORM_ref_sup8 ||
	       form == DW_FORM_strp;
}

static int decode_in_place(struct debug_file *file, Dwarf_Die die, Dwarf_Attribute attribute,
			   struct attribute *value)
{
	Dwarf_Off offset = 0;
	int status = dwarf_attr_offset(die, attribute, &offset, &file->object.error);
	struct cursor cursor = cursor_over(file->sections.of[DEBUG_INFO]);
	cursor_seek(&cursor, offset);
	Dwarf_Half version, size = value->form == DW_FORM_ref_sup4 ? 4 : 8;
	if (value->form == DW_FORM_strp)
		dwarf_get_version_of_die(die, &version, &size);
	value->number = value->form == DW_FORM_rnglistx ? cursor_uleb128(&cursor)
							: cursor_pointer(&cursor, size);
	return status == DW_DLV_OK && cursor_failed(&cursor) ? DW_DLV_NO_ENTRY : status;
}

// An offset in the whole file that leads into this very unit needs no other handle.
static void keep_within_unit(const struct debug_file *file, struct attribute *value)
{
	uint64_t offset = value->number - file->offset_in_whole;
	if (value->form == DW_FORM_ref_addr && file->whole &&
	    offset < file->sections.of[DEBUG_INFO].size)
		*value = (struct attribute){.form = DW_FORM_ref8, .number = offset};
}

static struct symfold_error *read_attribute(struct debug_file *file, Dwarf_Die die,
					    Dwarf_Attribute attribute, uint32_t wanted,
					    struct entry *entry)
{
	struct dwarf_object *object = &file->object;
	Dwarf_Half code, form;
	TRY(dwarf_object_require(object, dwarf_whatattr(attribute, &code, &object->error)));
	enum attribute_kind kind = kind_of(code);
	if (kind == AT_COUNT || !(wanted & AT_BIT(kind)))
		return NULL;
	TRY(dwarf_object_require(object, dwarf_whatform(attribute, &form, &object->error)));
	struct attribute *value = &entry->at[kind];
	int status;
	*value = (struct attribute){form};
	if (form_is_text(form)) {
		char *text = NULL;
		status = dwarf_formstring(attribute, &text, &object->error);
		value->text = text;
	} else if (form_needs_own_decoding(form)) {
		status = decode_in_place(file, die, attribute, value);
	} else {
		Dwarf_Unsigned number = 0;
		status = decode_number(attribute, form, &number, &object->error);
		value->number = number;
		keep_within_unit(file, value);
	}
	entry->present |= status == DW_DLV_OK ? AT_BIT(kind) : 0;
	return dwarf_object_check(object, status);
}

struct symfold_error *entry_read(struct debug_file *file, Dwarf_Die die, uint32_t wanted,
				 struct entry *out)
{
	struct dwarf_object *object = &file->object;
	Dwarf_Attribute *list;
	Dwarf_Signed count;
	out->present = 0;
	int status = dwarf_attrlist(die, &list, &count, &object->error);
	if (status != DW_DLV_OK)
		return dwarf_object_check(object, status);
	struct symfold_error *err = NULL;
	for (Dwarf_Signed i = 0; i < count; i++) {
		err = err ?: read_attribute(file, die, list[i], wanted, out);
		dwarf_dealloc_attribute(list[i]);
	}
	dwarf_dealloc(object->debug, list, DW_DLA_LIST);
	return err;
}

struct symfold_error *entry_string(const struct unit *unit, const struct entry *entry,
				   enum attribute_kind kind, struct bytes *out)
{
	*out = BYTES_LITERAL("");
	if (!entry_has(entry, kind))
		return NULL;
	const struct attribute *value = &entry->at[kind];
	const struct debug_file *file = unit->file;
	if (form_is_text(value->form)) {
		*out = bytes_of_string(value->text);
		return NULL;
	}
	if (value->form == DW_FORM_strp)
		return debug_sections_string(&file->sections, DEBUG_STR, value->number, out);
	if (value->form == DW_FORM_GNU_strp_alt || value->form == DW_FORM_strp_sup)
		return file->alternate ? debug_sections_string(&file->alternate->sections,
							       DEBUG_STR, value->number, out)
				       : NULL;
	if (!form_is_string_index(value->form))
		return error_create(ERROR_DAMAGED, "a name has form %#x", value->form);

	// A split unit's table follows its header, which only DWARF 5 has.
	uint64_t base = file->is_split && unit->version >= 5
				? 2 * (uint64_t)unit->offset_size
				: entry_number(&unit->root, AT_STR_OFFSETS_BASE);
	uint64_t offset;
	TRY(debug_sections_element(&file->sections, DEBUG_STR_OFFSETS, base, value->number,
				   unit->offset_size, &offset));
	return debug_sections_string(&file->sections, DEBUG_STR, offset, out);
}

struct debug_file *entry_origin_file(struct debug_file *file, const struct entry *entry)
{
	if (!entry_has(entry, AT_ORIGIN))
		return NULL;
	unsigned form = entry->at[AT_ORIGIN].form;
	if (form == DW_FORM_ref_addr)
		return file->whole ?: file;
	if (form != DW_FORM_GNU_ref_alt && form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8)
		return file;
	return file->alternate && file->alternate->sections.of[DEBUG_INFO].size ? file->alternate
										: NULL;
}
