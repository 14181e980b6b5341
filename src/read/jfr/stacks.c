#include "read/jfr/stacks.h"

#include "base/text.h"

void jfr_stacks_deinit(struct jfr_stacks *stacks)
{
	vector_deinit(&stacks->number_of_stack);
	vector_deinit(&stacks->id_of_frame);
	vector_deinit(&stacks->id_of_name);
}

void jfr_stacks_start_chunk(struct jfr_stacks *stacks, struct jfr_stack_pool *pool)
{
	stacks->pool = pool;
	stacks->earlier_stacks += stacks->named_stacks;
	stacks->named_stacks = 0;
	stacks->number_of_stack.count = stacks->id_of_frame.count = stacks->id_of_name.count = 0;
}

static struct symfold_error *add_module(struct trace *trace, enum module_kind kind,
					struct bytes path, uint32_t *out)
{
	struct module module = {.kind = kind};
	TRY(trace_keep_text(trace, text_base_name(path), &module.name));
	if (bytes_starts_with(path, "/"))
		TRY(trace_keep_text(trace, path, &module.path));
	return trace_add_module(trace, module, out);
}

static struct symfold_error *name_native_function(struct trace *trace, struct bytes library,
						  struct bytes name, bool is_kernel,
						  struct named_frame *out)
{
	if (bytes_is(name, "unknown"))
		return NULL;
	// Where async-profiler has no symbol, it gives the library's path for a name.
	if (bytes_starts_with(name, "/"))
		return add_module(trace, MODULE_NATIVE, name, &out->module);
	TRY(string_pool_intern(&trace->strings, name, &out->function));
	if (is_kernel)
		return add_module(trace, MODULE_KERNEL, BYTES_LITERAL("[kernel.kallsyms]"),
				  &out->module);
	return add_module(trace, MODULE_NATIVE, library.size ? library : BYTES_LITERAL("[native]"),
			  &out->module);
}

static struct symfold_error *intern_name(struct jfr_stacks *stacks, uint32_t name, uint32_t *out)
{
	if (name >= stacks->id_of_name.count)
		TRY(vector_resize(&stacks->id_of_name, name + 1));
	uint32_t *id_plus_one = &stacks->id_of_name.items[name];
	if (!*id_plus_one) {
		TRY(string_pool_intern(&stacks->trace->strings,
				       string_pool_bytes(&stacks->pool->names, name), out));
		*id_plus_one = *out + 1;
	}
	*out = *id_plus_one - 1;
	return NULL;
}

static struct symfold_error *name_java_frame(struct jfr_stacks *stacks,
					     const struct jfr_frame *frame,
					     const struct jfr_method *method,
					     struct named_frame *out)
{
	static const struct {
		enum module_kind kind;
		const char *name;
	} modules[] = {
		[FRAME_COMPILED] = {MODULE_JIT, "[jit]"},
		[FRAME_INLINED] = {MODULE_JIT, "[jit]"},
		[FRAME_INTERPRETED] = {MODULE_INTERPRETED, "[interpreted]"},
		[FRAME_NATIVE] = {MODULE_NATIVE, "[native]"},
	};
	TRY(intern_name(stacks, method->owner, &out->file));
	TRY(intern_name(stacks, method->function, &out->function));
	uint32_t *module_plus_one = &stacks->module_of_type[frame->type];
	if (!*module_plus_one) {
		TRY(add_module(stacks->trace, modules[frame->type].kind,
			       bytes_of_string(modules[frame->type].name), &out->module));
		*module_plus_one = out->module + 1;
	}
	out->module = *module_plus_one - 1;
	out->inlined = frame->type == FRAME_INLINED;
	out->line = frame->line;
	return NULL;
}

static struct symfold_error *name_frame(struct jfr_stacks *stacks, const struct jfr_frame *frame,
					uint32_t *out)
{
	static const struct jfr_method undefined = {.kind = METHOD_UNDEFINED};
	const struct jfr_stack_pool *pool = stacks->pool;
	const struct jfr_method *method =
		frame->method == NO_ID ? &undefined : &pool->methods.items[frame->method];
	struct named_frame named = {.module = NO_ID};
	if (method->kind == METHOD_JAVA)
		TRY(name_java_frame(stacks, frame, method, &named));
	else if (method->kind != METHOD_UNDEFINED)
		TRY(name_native_function(stacks->trace,
					 string_pool_bytes(&pool->names, method->owner),
					 string_pool_bytes(&pool->names, method->function),
					 method->kind == METHOD_KERNEL, &named));
	return trace_add_frame(stacks->trace, named, out);
}

static struct symfold_error *name_stack(struct jfr_stacks *stacks, const struct jfr_stack *stack)
{
	const struct jfr_stack_pool *pool = stacks->pool;
	if (!stack->depth)
		return NULL;
	TRY(vector_resize(&stacks->id_of_frame, pool->frames.count));
	uint32_t *frames = pool->stack_frames.items + stack->start;
	size_t count = stack->depth - stack->is_truncated;
	for (size_t i = 0; i < count; i++) {
		uint32_t *id_plus_one = &stacks->id_of_frame.items[frames[i]];
		if (UNLIKELY(!*id_plus_one)) {
			uint32_t id;
			TRY(name_frame(stacks, &pool->frames.items[frames[i]], &id));
			*id_plus_one = id + 1;
		}
		frames[i] = *id_plus_one - 1;
	}
	if (!stack->is_truncated)
		return NULL;
	return trace_add_marker(stacks->trace, BYTES_LITERAL(TRUNCATED_FRAME_NAME), &frames[count]);
}

struct symfold_error *jfr_stacks_find(struct jfr_stacks *stacks, const struct jfr_object *event,
				      struct event_stack *out, struct jfr_stack *facts_out)
{
	struct jfr_stack_pool *pool = stacks->pool;
	uint32_t index;
	TRY(jfr_stack_pool_find(pool, event, &index));
	if (index == NO_ID) {
		*out = (struct event_stack){0};
		*facts_out = (struct jfr_stack){.lacks_constants = jfr_key(event, JFR_STACK_TRACE)};
		return NULL;
	}
	*facts_out = pool->stacks.items[index];
	if (index >= stacks->number_of_stack.count)
		TRY(vector_resize(&stacks->number_of_stack, pool->stacks.count));
	uint32_t *number = &stacks->number_of_stack.items[index];
	if (!*number) {
		TRY(name_stack(stacks, facts_out));
		*number = ++stacks->named_stacks;
	}
	*out = (struct event_stack){
		.named_frames =
			facts_out->depth ? pool->stack_frames.items + facts_out->start : NULL,
		.depth = facts_out->depth,
		.key = stacks->earlier_stacks + *number,
	};
	return NULL;
}
