#include "symbols/symbolizer.h"

struct symbolizer {
	struct symbol_options options;
};

struct symfold_error *symbolizer_create(const struct symbol_options *options,
					struct monitor *monitor, struct symbolizer **out)
{
	TRY(ALLOCATE(*out, 1));
	(*out)->options = *options;
	return NULL;
}

void symbolizer_destroy(struct symbolizer *symbolizer)
{
	free(symbolizer);
}

struct symfold_error *symbolizer_load(struct symbolizer *symbolizer, const struct trace *trace,
				      struct symbol_request *requests, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		requests[i].id = trace->modules.items[requests[i].module].id;
		requests[i].reason = symbolizer->options.no_symbols ? "--no-symbols was given"
								    : "no symbol file was found";
	}
	return NULL;
}

struct symfold_error *module_symbols_lookup(const struct module_symbols *symbols, uint64_t offset,
					    source_frames *frames)
{
	frames->count = 0;
	return NULL;
}

struct symfold_error *symbolizer_load_unwind_rules(struct symbolizer *symbolizer,
						   const struct trace *trace, uint32_t module,
						   const struct index **out)
{
	*out = NULL;
	return NULL;
}

struct symfold_error *symbolizer_find_side_file(struct symbolizer *symbolizer,
						const struct trace *trace, struct side_file *file)
{
	file->reason = "not found";
	return NULL;
}
