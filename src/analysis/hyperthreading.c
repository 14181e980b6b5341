#include "analysis/hyperthreading.h"

// A run is known only once it ends, so those of the CPU that is ahead wait for its sibling's.
struct shared_core {
	VECTOR(struct run_on_cpu) waiting;
	size_t first;
};

void hyperthreading_deinit(struct hyperthreading *model)
{
	VECTOR_FOR_EACH(core, &model->cores)
		vector_deinit(&core->waiting);
	vector_deinit(&model->cores);
}

// Charges the run up to `end_ns`, and leaves the rest of it.
static struct symfold_error *charge_until(struct hyperthreading *model, struct run_on_cpu *run,
					  int64_t end_ns, bool sibling_idle)
{
	struct run_on_cpu part = *run;
	part.time.end_ns = run->time.start_ns = end_ns;
	int64_t share_ns = time_range_length(part.time);
	if (run->idle == sibling_idle)
		share_ns = share_ns / 2 + (run->cpu & 1 ? share_ns % 2 : 0);
	else if (run->idle)
		share_ns = 0;
	return model->charge(model->context, &part, share_ns);
}

// Takes the earliest stretch off one of the runs, or off both.
static struct symfold_error *charge_earliest(struct hyperthreading *model, struct run_on_cpu *a,
					     struct run_on_cpu *b)
{
	if (a->time.start_ns < b->time.start_ns)
		return charge_until(model, a, MIN_OF(a->time.end_ns, b->time.start_ns), true);
	if (b->time.start_ns < a->time.start_ns)
		return charge_until(model, b, MIN_OF(b->time.end_ns, a->time.start_ns), true);
	int64_t end_ns = MIN_OF(a->time.end_ns, b->time.end_ns);
	TRY(charge_until(model, a, end_ns, b->idle));
	return charge_until(model, b, end_ns, a->idle);
}

struct symfold_error *hyperthreading_add(struct hyperthreading *model, const struct run_on_cpu *run)
{
	if (run->cpu / 2 >= model->cores.count)
		TRY(vector_resize(&model->cores, run->cpu / 2 + 1));
	struct shared_core *core = &model->cores.items[run->cpu / 2];
	struct run_on_cpu rest = *run;
	while (time_range_length(rest.time) && core->first < core->waiting.count &&
	       core->waiting.items[core->first].cpu != run->cpu) {
		struct run_on_cpu *sibling = &core->waiting.items[core->first];
		TRY(charge_earliest(model, &rest, sibling));
		core->first += !time_range_length(sibling->time);
	}
	if (core->first == core->waiting.count)
		core->first = core->waiting.count = 0;
	return time_range_length(rest.time) ? vector_push(&core->waiting, rest) : NULL;
}

struct symfold_error *hyperthreading_finish(struct hyperthreading *model)
{
	VECTOR_FOR_EACH(core, &model->cores) {
		for (; core->first < core->waiting.count; core->first++) {
			struct run_on_cpu *run = &core->waiting.items[core->first];
			TRY(charge_until(model, run, run->time.end_ns, true));
		}
	}
	return NULL;
}
