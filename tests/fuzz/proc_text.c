#include "record/proc_text.h"
#include "base/limits.h"
#include "base/text.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (struct bytes rest = bytes_of(data, size); rest.size;) {
		struct bytes line = text_split(&rest, '\n');
		struct proc_mapping mapping;
		struct proc_module module;
		if (proc_parse_mapping(line, &mapping) &&
		    (mapping.start >= mapping.end || mapping.path.size >= LIMIT_MAPPED_PATH_BYTES))
			abort();
		// The name becomes part of a path.
		if (proc_parse_module(line, &module) &&
		    memchr(module.name.data, '/', module.name.size))
			abort();
	}
	SCOPED_VALUE(vector_deinit) u32_vector cpus = {0};
	SCOPED(error_destroy)
	struct symfold_error *err = proc_parse_cpus(bytes_of(data, size), &cpus);
	if (cpus.count > LIMIT_CPU_COUNT || (!err && !cpus.count))
		abort();
	return 0;
}
