#include "symbolize/module_pool.h"

#include <elf.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "symbols/find/file_facts.h"
#include "symbols/find/vouched_file.h"

enum { RETRY_MS = 10000, SMALLEST_PAGE_BYTES = 4096 };

static void empty(struct module_pool *pool)
{
	VECTOR_FOR_EACH(each, &pool->modules) {
		struct pooled_module *module = *each;
		free(module->name);
		error_destroy(module->error);
		buffer_deinit(&module->path);
		buffer_deinit(&module->id_name);
		vector_deinit(&module->addresses);
		free(module);
	}
	pool->modules.count = pool->pending.count = pool->loads = 0;
	map_deinit(&pool->by_reference);
	shown_names_deinit(&pool->names);
	symbolizer_destroy(TAKE(pool->symbolizer));
}

void module_pool_deinit(struct module_pool *pool)
{
	empty(pool);
	vector_deinit(&pool->modules);
	vector_deinit(&pool->pending);
}

// 0 if there is no file.
static uint64_t stamp_of(const char *path)
{
	struct stat status;
	return path && !stat(path, &status) ? file_stamp(&status) : 0;
}

// The load will say what is wrong with a file that cannot be read here.
static void read_headers(struct pooled_module *module)
{
	SCOPED_VALUE(file_unmap) struct bytes content = {0};
	struct symbol_file file = {0};
	SCOPED(error_destroy)
	struct symfold_error *err =
		file_map_path(module->wanted.path, &content) ?: symbol_file_examine(content, &file);
	if (err)
		return;
	module->image_base = file.image_base;
	module->is_stripped = file.richness < RICHNESS_SYMBOLS;
	module->is_32_bit = elf_has_magic(content) && content.data[EI_CLASS] == ELFCLASS32;
	for (uint32_t i = 0; i < file.headers.segments.count; i++) {
		uint64_t page =
			file.headers.segments.items[i].address & -(uint64_t)SMALLEST_PAGE_BYTES;
		module->lowest_address = i ? MIN_OF(module->lowest_address, page) : page;
	}
}

static void refuse(struct pooled_module *module, const char *why)
{
	module->error = error_create(ERROR_NOT_FOUND, "%s: %s", module->name, why);
	module->is_settled = true;
}

static void choose_identity(struct pooled_module *module, const struct module_reference *reference)
{
	struct identity *id = &module->wanted.request.id;
	if (!identity_parse(reference->id, &module->id_name, id)) {
		refuse(module, "that is neither a build id nor NAME/GUIDAGE");
		return;
	}
	if (!reference->is_logged)
		return;
	// Stores file a binary under its name.
	id->name = (const char *)text_base_name(bytes_of_string(module->name)).data;
	SCOPED(free) char *real = module->name[0] == '/' ? NULL : realpath(module->name, NULL);
	buffer_append_string(&module->path, real ?: module->name);
	module->wanted.recorded_path = buffer_string(&module->path);
}

static void choose_subject(struct module_pool *pool, struct pooled_module *module,
			   const struct module_reference *reference)
{
	struct standalone_request *wanted = &module->wanted;
	if (reference->id.size) {
		choose_identity(module, reference);
	} else if (!reference->is_logged) {
		if (!access(module->name, F_OK) ||
		    !identity_parse(reference->name, &module->id_name, &wanted->request.id))
			wanted->path = module->name;
	} else if (vouched_file_find(pool->options, module->name, &module->path)) {
		wanted->path = buffer_string(&module->path);
	} else {
		refuse(module,
		       "not named, as the log has no build id for it; give the file that ran "
		       "with --symbols FILE, or add --sysroot / if it is still at this path");
	}
}

static struct symfold_error *add_module(struct module_pool *pool,
					const struct module_reference *reference)
{
	TRY(vector_reserve(&pool->modules, 1));
	struct pooled_module *module;
	TRY(ALLOCATE(module, 1));
	pool->modules.items[pool->modules.count++] = module;
	if (!(module->name =
		      strndup((const char *)reference->name.data ?: "", reference->name.size)))
		return error_no_memory();
	module->wanted.wants_details = reference->wants_details;
	module->created_ms = clock_steady_ms();
	module->checked_in_round = pool->round;
	choose_subject(pool, module, reference);
	module->stamp = stamp_of(module->wanted.path);
	if (module->stamp)
		read_headers(module);
	return buffer_check(&module->path) ?: buffer_check(&module->id_name);
}

static bool is_stale(const struct module_pool *pool, struct pooled_module *module)
{
	if (module->checked_in_round == pool->round)
		return false;
	module->checked_in_round = pool->round;
	uint64_t stamp = stamp_of(module->wanted.path);
	return (stamp && stamp != module->stamp) ||
	       (module->error && clock_steady_ms() - module->created_ms >= RETRY_MS);
}

struct symfold_error *module_pool_get(struct module_pool *pool,
				      const struct module_reference *reference,
				      struct pooled_module **out)
{
	uint64_t key = hash_bytes(
		reference->name,
		hash_bytes(reference->id, map_key(reference->is_logged, reference->wants_details)));
	uint32_t id = map_find_id(&pool->by_reference, key);
	struct pooled_module *earlier = id == NO_ID ? NULL : pool->modules.items[id];
	if (earlier && !(reference->follows_changes && is_stale(pool, earlier))) {
		*out = earlier;
		return NULL;
	}
	TRY(add_module(pool, reference));
	*out = *vector_last(&pool->modules);
	(*out)->has_warned = earlier && earlier->has_warned;
	return map_set(&pool->by_reference, key, pool->modules.count - 1);
}

struct symfold_error *module_pool_want(struct module_pool *pool, struct pooled_module *module,
				       uint64_t address)
{
	if (module->is_settled)
		return NULL;
	if (!module->is_pending)
		TRY(vector_push(&pool->pending, module));
	module->is_pending = true;
	pool->wanted_count++;
	return vector_push(&module->addresses, address);
}

static bool has_too_many_modules(const struct module_pool *pool)
{
	// The symbolizer keeps each index that a load has made.
	return MAX_OF(pool->modules.count, pool->loads) >= LIMIT_OPEN_MODULES;
}

bool module_pool_is_full(const struct module_pool *pool)
{
	return has_too_many_modules(pool) || pool->wanted_count >= LIMIT_ROUND_QUESTIONS;
}

static struct symfold_error *load(struct module_pool *pool, struct pooled_module *module)
{
	if (!pool->symbolizer)
		TRY(symbolizer_create(pool->options, pool->monitor, &pool->symbolizer));
	struct symbol_request *request = &module->wanted.request;
	bool is_first = !request->symbols;
	*request = (struct symbol_request){.id = request->id,
					   .offsets = module->addresses.items,
					   .offset_count = module->addresses.count};
	pool->loads++;
	struct symfold_error *err =
		symbolizer_load_standalone(pool->symbolizer, &module->wanted, 1);
	if (error_is_fatal(err) || error_is(err, ERROR_USAGE))
		return err;
	module->is_unreadable = err;
	if (!err && !request->symbols)
		err = error_create(ERROR_NOT_FOUND, "%s: no symbols: %s%s%s", module->name,
				   request->reason, request->advice ? "; " : "",
				   request->advice ?: "");
	module->error = err;
	module->is_settled = err || !index_info(module_symbols_index(request->symbols))->partial;
	// Damage has no advice, and has been warned of.
	if (!err && is_first && request->advice)
		monitor_note(pool->monitor, "%s: %s; %s", module->name, request->reason,
			     request->advice);
	return NULL;
}

struct symfold_error *module_pool_load(struct module_pool *pool)
{
	VECTOR_FOR_EACH(each, &pool->pending) {
		struct pooled_module *module = *each;
		if (!module->is_settled)
			TRY(load(pool, module));
		vector_deinit(&module->addresses);
		module->is_pending = false;
	}
	pool->pending.count = pool->wanted_count = 0;
	return NULL;
}

struct symfold_error *module_pool_load_outline(struct module_pool *pool,
					       struct pooled_module *module)
{
	return module->error || pooled_module_symbols(module) ? NULL : load(pool, module);
}

void module_pool_end_round(struct module_pool *pool)
{
	pool->round++;
	if (has_too_many_modules(pool))
		empty(pool);
}

void module_pool_warn(struct module_pool *pool, struct pooled_module *module)
{
	if (!module->error || module->has_warned)
		return;
	module->has_warned = true;
	monitor_warn(pool->monitor, "%s", error_message(module->error));
}

struct symfold_error *pooled_module_look_up(const struct pooled_module *module,
					    struct shown_names *names, uint64_t address,
					    bool no_inlines, source_frames *frames)
{
	frames->count = 0;
	if (pooled_module_symbols(module))
		TRY(module_symbols_lookup(pooled_module_symbols(module), address, frames));
	if (no_inlines && frames->count) {
		frames->items[0] = *vector_last(frames);
		frames->count = 1;
	}
	return shown_names_frames(names, frames);
}
