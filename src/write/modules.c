#include "write/modules.h"

#include "query/module_weights.h"
#include "write/view_report.h"

#define UNVERIFIED_ADVICE                                                                          \
	"Where the evidence is `unchanged` or `vouched`, the trace has no identity to check the "  \
	"file against. `perf record --buildid-mmap` stores one."

// Each takes about ten lines, and a Windows trace has hundreds of modules without symbols.
enum { MOST_EXPLAINED = 3 };

static struct value text_of(const struct view *view, uint32_t name)
{
	return value_optional_text(profile_text(view->profile, name));
}

static void append_status(struct buffer *status, const struct profile *profile,
			  const struct profile_module *module)
{
	if (module->symbols)
		buffer_append_string(status, profile_text(profile, module->symbols));
	else
		buffer_printf(status, "none: %s", profile_text(profile, module->reason));
	buffer_append_string(status, module->exports_only ? " (exports only)" : "");
	if (module->lines)
		buffer_printf(status, "; lines from %s", profile_text(profile, module->lines));
}

static const struct report_column columns[] = {
	{NULL, "Excl"},
	{NULL, "Incl"},
	{"name", "Module"},
	{"kind", "Kind", .spare_rank = 2},
	{"exclusive", NULL},
	{"inclusive", NULL},
	{"unnamed", NULL},
	{"id", "Identity", .spare_rank = 3, .is_rigid = true},
	{NULL, "Evidence", .spare_rank = 1},
	{NULL, "Symbols"},
	{"path", NULL},
	{"symbols", NULL},
	{"reason", NULL},
	{"advice", NULL},
	{"unverified", NULL},
	{"exports_only", NULL},
	{"evidence", NULL},
	{"reason_code", NULL},
	{"lines", NULL},
	{"lines_reason", NULL},
	{"lines_advice", NULL},
};

static struct symfold_error *write_row(struct report *report, const struct view *view,
				       const struct module_weight *weight)
{
	const struct profile_module *module = &view->profile->modules.items[weight->module];
	SCOPED_VALUE(buffer_deinit) struct buffer status = {0};
	append_status(&status, view->profile, module);
	bool is_path = !module->lines && *buffer_string(&status) == '/';
	const struct value values[] = {
		value_percent((double)weight->exclusive, (double)view->total),
		value_percent((double)weight->inclusive, (double)view->total),
		text_of(view, module->name),
		value_text(module_kind_name(module->kind)),
		value_weight(weight->exclusive, view->weight_scale),
		value_weight(weight->inclusive, view->weight_scale),
		value_weight(weight->unnamed, view->weight_scale),
		text_of(view, module->id),
		value_optional_text(evidence_name(module->evidence)),
		(is_path ? value_path : value_bytes)(buffer_bytes(&status)),
		text_of(view, module->path),
		text_of(view, module->symbols),
		text_of(view, module->reason),
		text_of(view, module->advice),
		value_bool(module->unverified),
		value_bool(module->exports_only),
		value_optional_text(evidence_name(module->evidence)),
		value_optional_text(reason_code_name(module->reason_code)),
		text_of(view, module->lines),
		text_of(view, module->lines_reason),
		text_of(view, module->lines_advice),
	};
	struct json *json = report_begin_row(report, values);
	if (json) {
		json_begin_array(json, "tried");
		VECTOR_FOR_EACH(place, &module->tried)
			json_string(json, NULL, profile_text(view->profile, *place));
		json_end_array(json);
	}
	report_end_row(report);
	return buffer_check(&status);
}

static void explain_search(struct report *report, const struct profile *profile,
			   const struct profile_module *module, uint32_t advice)
{
	VECTOR_FOR_EACH(place, &module->tried)
		report_line(report, "  tried %s", profile_text(profile, *place));
	if (advice)
		report_line(report, "  to do: %s", profile_text(profile, advice));
}

// Most of a runtime's libraries are precompiled, and would each repeat the same reason.
static bool lacks_lines(const struct profile_module *module)
{
	return module->lines_reason && (module->kind != MODULE_PREJIT || module->tried.count);
}

static bool has_gaps(const struct profile_module *module, const struct module_weight *weight)
{
	return weight->unnamed && !module->reason;
}

// The row's reason is all there is to say of a module for which nothing was tried.
static bool has_search(const struct profile_module *module)
{
	return module->advice || (module->reason && (module->tried.count || module->symbols));
}

static void explain(struct report *report, const struct profile *profile,
		    const struct module_weight *weight)
{
	const struct profile_module *module = &profile->modules.items[weight->module];
	const char *name = profile_text(profile, module->name);
	if (has_gaps(module, weight)) {
		report_blank_line(report);
		report_line(report, "%s: some sampled addresses lie outside all its symbols", name);
	} else if (has_search(module)) {
		report_blank_line(report);
		report_line(report, "%s: %s", name,
			    profile_text(profile, module->reason ?: module->symbols));
		explain_search(report, profile, module, module->advice);
	}
	if (lacks_lines(module)) {
		report_blank_line(report);
		report_line(report, "%s lacks source lines: %s", name,
			    profile_text(profile, module->lines_reason));
		explain_search(report, profile, module, module->lines_advice);
	}
}

// Missing names matter more than missing lines, so those modules are explained first.
static void explain_some(struct report *report, const struct profile *profile,
			 const module_weights *weights, size_t most)
{
	size_t count = 0;
	for (int round = 0; round < 2; round++) {
		VECTOR_FOR_EACH(weight, weights) {
			const struct profile_module *module =
				&profile->modules.items[weight->module];
			bool lacks_names = has_gaps(module, weight) || has_search(module);
			bool is_due = round ? !lacks_names && lacks_lines(module) : lacks_names;
			if (is_due && count++ < most)
				explain(report, profile, weight);
		}
	}
	if (count > most) {
		report_blank_line(report);
		report_line(report, "%zu more of these lack names or lines; -n 0 explains each.",
			    count - most);
	}
}

// A module that only calls others, such as the program's own, matters as much as a hot one.
static uint64_t importance(const struct module_weight *weight)
{
	return saturating_add(weight->exclusive, weight->inclusive);
}

static int compare_descending(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)b, *(const uint64_t *)a);
}

// Those that are kept stay in their order.
static struct symfold_error *keep_heaviest(module_weights *weights, size_t count)
{
	if (!count || count >= weights->count)
		return NULL;
	SCOPED_VALUE(vector_deinit) VECTOR(uint64_t) ranked = {0};
	VECTOR_FOR_EACH(weight, weights)
		TRY(vector_push(&ranked, importance(weight)));
	vector_sort(&ranked, compare_descending);
	uint64_t least = ranked.items[count - 1];
	size_t ties = 0, kept = 0;
	for (size_t i = 0; i < count; i++)
		ties += ranked.items[i] == least;
	VECTOR_FOR_EACH(weight, weights) {
		bool is_kept_tie = importance(weight) == least && ties;
		ties -= is_kept_tie;
		if (is_kept_tie || importance(weight) > least)
			weights->items[kept++] = *weight;
	}
	weights->count = kept;
	return NULL;
}

struct symfold_error *modules_write(const struct view *view, size_t most_rows,
				    enum report_format format, struct output *output)
{
	SCOPED_VALUE(vector_deinit) module_weights weights = {0};
	TRY(module_weights_compute(view, &weights));
	size_t count = weights.count;
	TRY(keep_heaviest(&weights, most_rows));
	SCOPED(report_destroy) struct report *report = NULL;
	TRY(report_create(output, format, &report));
	report_field(report, "event", NULL, value_optional_text(view->event));
	report_field(report, "unit", NULL, value_text(view->unit));
	report_field(report, "meaning", NULL, value_optional_text(view->meaning));
	report_field(report, "total", NULL, view_report_weight(view, view->total));
	SCOPED_VALUE(buffer_deinit) struct buffer total = {0};
	view_report_append_total(&total, view);
	report_built_line(report, "Total: ", &total);
	report_field(report, "rows_omitted", NULL, value_count(count - weights.count));

	bool unverified = false;
	report_begin_table(report, (struct report_table){"rows", REPORT_COLUMNS(columns)});
	VECTOR_FOR_EACH(weight, &weights) {
		const struct profile_module *module = &view->profile->modules.items[weight->module];
		unverified |= module->symbols && module->unverified;
		TRY(write_row(report, view, weight));
	}
	report_end_table(report);
	if (weights.count < count)
		report_line(report, "%zu more; -n 0 shows all.", count - weights.count);

	explain_some(report, view->profile, &weights, most_rows ? MOST_EXPLAINED : SIZE_MAX);
	if (unverified) {
		report_blank_line(report);
		report_line(report, UNVERIFIED_ADVICE);
	}
	return report_finish(report);
}
