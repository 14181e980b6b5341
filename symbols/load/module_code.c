#include "symbols/load/module_code.h"

#include "base/file.h"
#include "symbols/find/finders.h"
#include "symbols/find/kcore.h"
#include "symbols/load/code_origin.h"
#include "symbols/load/indexing.h"

enum { KCORE_HEAD_BYTES = 1 << 16 };

struct module_code {
	const struct code_origin *origin;
	struct trace trace; // the origin's, with its zip open again
	struct module_load *load;
	int kcore_fd;
	struct code_image image;
};

bool code_origin_address(const struct code_origin *origin, uint64_t offset, uint64_t *out)
{
	if (origin->segments && !segment_table_address(origin->segments, offset, &offset))
		return false;
	*out = offset - origin->load_shift;
	return true;
}

void module_code_destroy(struct module_code *code)
{
	if (!code)
		return;
	if (code->load && code->load->search.context->trace == &code->trace)
		code->load->search.context->trace = NULL;
	module_load_destroy(code->load);
	archive_destroy(code->trace.archive);
	fd_close(&code->kcore_fd);
	code_image_deinit(&code->image);
	free(code);
}

// A zip that has gone is only one place less to look in.
static void reopen_archive(struct trace *trace, struct monitor *monitor)
{
	SCOPED_VALUE(fd_close) int fd = -1;
	struct input *input = NULL;
	error_destroy(file_open_regular(trace->path, &fd)
			      ?: input_open(trace->path, monitor, &input)
			      ?: archive_open(input, monitor, &trace->archive));
}

static struct symfold_error *find(struct module_code *code,
				  const struct file_finder *const *finders)
{
	TRY(search_context_select(code->load->search.context, &code->trace));
	return module_loads_find(finders, &(load_list){&code->load, 1});
}

static struct symfold_error *explain_absence(struct search *search)
{
	const char *name = search_module(search)->name;
	if (search_is_for_kernel(search))
		return error_create(ERROR_NOT_FOUND,
				    "the code of %s was not found; install that kernel's debug "
				    "symbols, or run symfold as root in the recorded boot",
				    name);
	if (search->server_skipped)
		return error_create(
			ERROR_NOT_FOUND,
			"%s is not on this machine or in the cache, and --offline was given", name);
	const char *problem = search->problem.text;
	return error_create(
		ERROR_NOT_FOUND,
		"the %s that ran was not found%s%s; say where it is with --symbols or --sysroot",
		name, problem ? ": " : "", problem ?: "");
}

static struct symfold_error *open_kcore(struct module_code *code)
{
	struct search *search = &code->load->search;
	code->kcore_fd = search_is_for_kernel(search) ? kcore_open(search) : -1;
	TRY(search_check(search));
	if (code->kcore_fd < 0)
		return explain_absence(search);
	SCOPED(free) uint8_t *head = NULL;
	size_t size;
	TRY(ALLOCATE(head, KCORE_HEAD_BYTES));
	struct symfold_error *err =
		file_read_at(code->kcore_fd, 0, head, KCORE_HEAD_BYTES, &size)
			?: code_image_parse_kcore(bytes_of(head, size), code->origin->load_shift,
						  &code->image);
	return err ? error_wrap(err, "kcore") : NULL;
}

static struct symfold_error *open_image(struct module_code *code)
{
	const struct symbol_file *binary = &code->load->search.binary;
	// The addresses of kallsyms are those of one boot, and not those of the file.
	bool has_other_addresses = code->origin->module.form == FORM_LINUX_KERNEL &&
				   !index_info(code->origin->index)->segments.count;
	if (!binary->path || has_other_addresses)
		return open_kcore(code);
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct symfold_error *err =
		file_map(binary->fd, &content) ?: code_image_parse(content, &code->image);
	return err ? error_wrap(err, "%s", binary->source) : NULL;
}

struct symfold_error *module_code_open(struct search_context *context,
				       const struct code_origin *origin, struct module_code **out)
{
	SCOPED(module_code_destroy) struct module_code *code = NULL;
	TRY(ALLOCATE(code, 1));
	*code = (struct module_code){.origin = origin, .trace = *origin->trace, .kcore_fd = -1};
	code->trace.monitor = context->monitor;
	if (origin->came_in_archive && origin->module.form == FORM_PE)
		reopen_archive(&code->trace, context->monitor);
	TRY(module_load_create(context, (struct module_use){&origin->module}, &code->load));
	struct search *search = &code->load->search;
	search->id = origin->id;
	search->code_digest = origin->code_digest;
	search->may_download = true;
	TRY(find(code, finders_of_code));
	TRY(open_image(code));
	*out = TAKE(code);
	return NULL;
}

const struct code_image *module_code_image(const struct module_code *code)
{
	return &code->image;
}

struct symfold_error *module_code_read(const struct module_code *code, uint64_t start, uint64_t end,
				       struct buffer *out)
{
	uint64_t offset;
	size_t size = 0;
	buffer_clear(out);
	if (code_image_find(&code->image, start, end, &offset)) {
		char *bytes = buffer_extend(out, end - start);
		TRY(buffer_check(out));
		TRY(file_read_at(code->kcore_fd >= 0 ? code->kcore_fd
						     : code->load->search.binary.fd,
				 offset, bytes, end - start, &size));
	}
	return size == end - start
		       ? NULL
		       : error_create(ERROR_NOT_FOUND, "%s holds no code at those addresses",
				      code->origin->module.name);
}

bool module_code_is_partial(const struct module_code *code)
{
	return index_info(code->origin->index)->partial;
}

struct symfold_error *module_code_cover(struct module_code *code, const u64_vector *addresses)
{
	struct module_load *load = code->load;
	if (!addresses->count)
		return NULL;
	index_destroy(TAKE(load->index));
	TRY(find(code, finders_of_names));
	struct module_use *use = load->search.uses.items;
	use->offsets = addresses->items;
	use->offset_count = addresses->count;
	// The addresses are the module's own already, as those of a module of no trace are.
	load->search.is_standalone = true;
	struct symfold_error *err = indexing_build_wanted(load);
	load->search.is_standalone = false;
	use->offset_count = 0;
	// Files that have gone since must not take names away, nor change what addresses mean.
	if (load->index &&
	    index_info(load->index)->richness != index_info(code->origin->index)->richness)
		index_destroy(TAKE(load->index));
	return err;
}

static const struct index *index_of(const struct module_code *code)
{
	return code->load->index ?: code->origin->index;
}

bool module_code_extent(const struct module_code *code, uint64_t address, uint64_t *start_out,
			uint64_t *end_out)
{
	uint64_t shift = code->origin->index_shift;
	if (!index_extent(index_of(code), address - shift, start_out, end_out))
		return false;
	*start_out += shift;
	*end_out += shift;
	return *start_out <= address && address < *end_out;
}

struct symfold_error *module_code_lookup(const struct module_code *code, uint64_t address,
					 source_frames *frames)
{
	return index_lookup(index_of(code), address - code->origin->index_shift, frames);
}
