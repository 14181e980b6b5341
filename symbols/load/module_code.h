// One module's machine code, from a file that is shown to be the one that ran, with the bounds
// and the source positions of its functions. Addresses are the module's own, as objdump shows
// them. Close it before the symbolizer is used for anything else but other modules' code.
#ifndef SYMFOLD_SYMBOLS_LOAD_MODULE_CODE_H
#define SYMFOLD_SYMBOLS_LOAD_MODULE_CODE_H

#include "symbols/index/source_frame.h"
#include "symbols/load/code_image.h"

struct code_origin;
struct module_code;
struct search_context;

// From an offset of the trace's. False if it lies in no segment.
bool code_origin_address(const struct code_origin *origin, uint64_t offset, uint64_t *out);

// ERROR_NOT_FOUND says why there is no binary, and what the user can do.
MUST_USE struct symfold_error *module_code_open(struct search_context *context,
						const struct code_origin *origin,
						struct module_code **out);
void module_code_destroy(struct module_code *code);
DEFINE_SCOPED(module_code_destroy, struct module_code)

const struct code_image *module_code_image(const struct module_code *code);
// Replaces `out` with the bytes of a range.
MUST_USE struct symfold_error *module_code_read(const struct module_code *code, uint64_t start,
						uint64_t end, struct buffer *out);

// Whether its index covers only the sampled addresses.
bool module_code_is_partial(const struct module_code *code);
// Makes the calls below answer for these addresses too, which must be sorted and include all that
// is asked about from then on.
MUST_USE struct symfold_error *module_code_cover(struct module_code *code,
						 const u64_vector *addresses);
// The unbroken part of a function that holds the address. False if its bounds are not known.
bool module_code_extent(const struct module_code *code, uint64_t address, uint64_t *start_out,
			uint64_t *end_out);
// Replaces `frames` with those at the address; none if it has no name.
MUST_USE struct symfold_error *module_code_lookup(const struct module_code *code, uint64_t address,
						  source_frames *frames);

#endif
