#include "analysis/jit_totals.h"

struct sets {
	struct map names, tokens, modules, assemblies;
	struct map times_compiled;
	struct buffer text;
};

static void sets_deinit(struct sets *sets)
{
	map_deinit(&sets->names);
	map_deinit(&sets->tokens);
	map_deinit(&sets->modules);
	map_deinit(&sets->assemblies);
	map_deinit(&sets->times_compiled);
	buffer_deinit(&sets->text);
}

void jit_totals_deinit(struct jit_totals *totals)
{
	vector_deinit(&totals->methods);
	vector_deinit(&totals->slowest);
	vector_deinit(&totals->assemblies);
}

static void add_load(struct jit_totals *totals, const struct compilation *method)
{
	totals->loads++;
	totals->compiled += method->jitted;
	totals->native_bytes += method->native_bytes;
	totals->tiers[method->tier].methods++;
	totals->tiers[method->tier].native_bytes += method->native_bytes;
}

static struct symfold_error *add_method(struct jit_totals *totals, struct sets *sets,
					const struct compilation *method)
{
	if (method->loaded)
		add_load(totals, method);
	// A stub or precompiled code is loaded without being compiled.
	if (!method->started && !method->jitted)
		return NULL;
	totals->first_ns = totals->methods.count ? MIN_OF(totals->first_ns, method->start_ns)
						 : method->start_ns;
	totals->last_ns = MAX_OF(totals->last_ns, method->start_ns);
	TRY(vector_push(&totals->methods, method));
	totals->starts += method->started;
	totals->unfinished += method->started && !method->timed;
	if (method->started && method->timed) {
		totals->compile_ns =
			saturating_add_ns(totals->compile_ns, compilation_own_ns(method));
		TRY(vector_push(&totals->slowest, method));
	}
	TRY(map_set(&sets->names, method->name, 0));
	TRY(map_set(&sets->tokens, map_key(method->module, method->token), 0));
	TRY(map_set(&sets->modules, method->module, 0));
	// The id alone would not do: that of a freed dynamic method goes to the next.
	uint64_t *times;
	TRY(map_slot(&sets->times_compiled,
		     hash_pair(method->method_id, map_key(method->process, method->name)), &times));
	totals->recompiled += ++*times == 2;
	return NULL;
}

static struct symfold_error *matches(struct pattern *pattern, struct buffer *text,
				     const char *module, const char *name, bool *out)
{
	*out = true;
	if (!pattern)
		return NULL;
	buffer_clear(text);
	if (module)
		buffer_printf(text, "%s!", module);
	buffer_append_string(text, name);
	TRY(buffer_check(text));
	return pattern_match(pattern, buffer_bytes(text), out);
}

static int compare_own_times(const void *a_pointer, const void *b_pointer)
{
	const struct compilation *a = *(const struct compilation *const *)a_pointer;
	const struct compilation *b = *(const struct compilation *const *)b_pointer;
	return COMPARE(compilation_own_ns(b), compilation_own_ns(a)) ?: COMPARE(a, b);
}

struct symfold_error *jit_totals_compute(const struct jit_analysis *jit, struct pattern *pattern,
					 struct jit_totals *out)
{
	const struct string_pool *names = &jit->log.names;
	SCOPED_VALUE(sets_deinit) struct sets sets = {0};
	bool wanted;
	VECTOR_FOR_EACH(method, &jit->log.compilations) {
		TRY(matches(pattern, &sets.text, string_pool_text(names, method->module),
			    string_pool_text(names, method->name), &wanted));
		if (wanted)
			TRY(add_method(out, &sets, method));
	}
	VECTOR_FOR_EACH(load, &jit->assemblies) {
		TRY(matches(pattern, &sets.text, NULL, string_pool_text(names, load->name),
			    &wanted));
		if (!wanted)
			continue;
		TRY(vector_push(&out->assemblies, load));
		TRY(map_set(&sets.assemblies, load->name, 0));
	}
	vector_sort(&out->slowest, compare_own_times);
	out->distinct_names = sets.names.entries.count;
	out->distinct_tokens = sets.tokens.entries.count;
	out->distinct_modules = sets.modules.entries.count;
	out->distinct_assemblies = sets.assemblies.entries.count;
	return NULL;
}
