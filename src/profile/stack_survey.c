#include "profile/stack_survey.h"

#include "base/workers.h"

// Fewer frames than this do not repay a thread and its own sums.
enum { FRAMES_PER_SHARE = 200000, CACHE_LINE_PADDING = 4 };

struct module_sum {
	unsigned __int128 weight;
	size_t last_stack_plus_one;
};

struct surveyor {
	const struct stack_survey *survey;
	size_t share_count, sums_per_share;
	struct module_sum *sums;
};

static void survey_stack(const struct stack_survey *survey, uint32_t id, struct module_sum *sums)
{
	struct stack stack = stack_table_get(survey->stacks, id);
	struct surveyed_location *locations = survey->locations;
	uint32_t last_module = NO_ID;
	for (size_t i = 0; i < stack.depth; i++) {
		struct surveyed_location *location = &locations[stack.frames[i]];
		// Writing every time would pass the cache line back and forth between the cores.
		if (UNLIKELY(!atomic_load_explicit(&location->is_used, memory_order_relaxed)))
			atomic_store_explicit(&location->is_used, true, memory_order_relaxed);
		if (location->module == last_module)
			continue;
		last_module = location->module;
		struct module_sum *sum = &sums[last_module];
		sum->weight += sum->last_stack_plus_one == id + 1 ? 0 : survey->stack_weights[id];
		sum->last_stack_plus_one = id + 1;
	}
}

static struct symfold_error *survey_share(void *context, size_t share)
{
	const struct surveyor *surveyor = context;
	const struct stack_survey *survey = surveyor->survey;
	size_t count = stack_table_count(survey->stacks);
	size_t end = count * (share + 1) / surveyor->share_count;
	for (size_t id = count * share / surveyor->share_count; id < end; id++) {
		if (survey->stack_weights[id])
			survey_stack(survey, (uint32_t)id,
				     surveyor->sums + share * surveyor->sums_per_share);
	}
	return NULL;
}

struct symfold_error *stack_survey_run(const struct stack_survey *survey,
				       double *module_weights_out)
{
	size_t wanted =
		survey->stacks->frames.count / MAX_OF(survey->module_count, FRAMES_PER_SHARE);
	struct surveyor surveyor = {
		.survey = survey,
		.share_count = wanted > 1 ? MIN_OF(wanted, workers_count(survey->jobs)) : 1,
		.sums_per_share = survey->module_count + CACHE_LINE_PADDING,
	};
	SCOPED(free) struct module_sum *sums = NULL;
	TRY(ALLOCATE(sums, surveyor.share_count * surveyor.sums_per_share));
	surveyor.sums = sums;
	TRY(workers_run(survey->jobs, surveyor.share_count, survey_share, &surveyor));
	for (size_t module = 0; module < survey->module_count; module++) {
		unsigned __int128 weight = 0;
		for (size_t share = 0; share < surveyor.share_count; share++)
			weight += sums[share * surveyor.sums_per_share + module].weight;
		module_weights_out[module] = (double)weight;
	}
	return NULL;
}
