#include "symbols/load/placement.h"

// KASLR moves the whole image, so one symbol's two addresses give the shift.
static struct symfold_error *place_kernel(const struct module *module,
					  const struct index_info *info, struct placement *out)
{
	uint64_t address = 0;
	if (!strcmp(module->anchor_symbol, "_text"))
		address = info->text_address;
	else if (!strcmp(module->anchor_symbol, "_stext"))
		address = info->stext_address;
	if (!address || !module->anchor_address)
		return error_create(ERROR_NOT_FOUND, "where the kernel was loaded is not known");
	out->bias = module->anchor_address - address;
	return NULL;
}

static struct symfold_error *unknown_layout(void)
{
	return error_create(ERROR_NOT_FOUND,
			    "its symbols do not say how it was laid out; the binary is needed too");
}

// Breakpad's addresses count from the first segment too.
static struct symfold_error *place_relative(const struct module_use *use,
					    const struct index_layout *layout,
					    struct placement *out)
{
	if (layout->is_from_breakpad)
		return NULL;
	// patchelf may put a segment before the first, which a debug file would not have.
	const struct segment_table *segments = use->segments;
	if (!segments || !segments->count)
		segments = layout->binary_segments;
	if (!segments || !segments->count)
		segments = &layout->info->segments;
	if (!segments->count)
		return unknown_layout();
	out->bias = -segment_table_lowest_address(segments);
	return NULL;
}

// The file that ran knows best. Any other with its identity may have been laid out anew.
static struct symfold_error *place_elf(const struct module_use *use,
				       const struct index_layout *layout, struct placement *out)
{
	const struct module *module = use->module;
	const struct segment_table *indexed = &layout->info->segments;
	if (!indexed->count)
		return unknown_layout();
	const struct segment_table *chosen =
		use->segments && use->segments->count ? use->segments : NULL;
	if (!chosen)
		chosen = indexed->offsets_known ? indexed : layout->binary_segments ?: indexed;
	out->segments = *chosen;
	if (layout->is_from_breakpad)
		out->bias = chosen->items[0].address - indexed->items[0].address;
	if (chosen == use->segments)
		return NULL;
	// Without the zip, nothing tells where in it the member began.
	out->segments.offsets_known &= !module->zip_offset;
	return segment_table_place(&out->segments, module->map_offset, module->map_size);
}

struct symfold_error *placement_of(const struct module_use *use, const struct index_layout *layout,
				   struct placement *out)
{
	*out = (struct placement){0};
	const struct segment_table *own = layout->binary_segments;
	if (!use) {
		if (layout->is_from_breakpad && own && own->count && layout->info->segments.count)
			out->bias = own->items[0].address - layout->info->segments.items[0].address;
		return NULL;
	}
	switch (use->module->form) {
	case FORM_ELF:
	case FORM_VDSO:
		return use->module->has_relative_offsets ? place_relative(use, layout, out)
							 : place_elf(use, layout, out);
	case FORM_MACH_O:
		return place_relative(use, layout, out);
	case FORM_LINUX_KERNEL:
		return place_kernel(use->module, layout->info, out);
	case FORM_LINUX_MODULE:
		out->bias = use->module->map_start;
		return NULL;
	default:
		return NULL;
	}
}

bool placement_address(const struct placement *placement, uint64_t offset, uint64_t *out)
{
	if (placement->segments.count &&
	    !segment_table_address(&placement->segments, offset, &offset))
		return false;
	*out = offset - placement->bias;
	return true;
}
