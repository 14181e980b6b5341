#include "analysis/off_cpu.h"

#include "analysis/waits.h"

struct off_cpu {
	struct derivation derivation;
	struct waits waits;
};

static struct symfold_error *take_wait(struct waits *waits, const struct thread_wait *wait)
{
	return wait->lacks_departure ? NULL
				     : collector_add_placed(waits->setup.collector, &wait->sample);
}

static struct symfold_error *consume(struct event_sink *sink, const struct event *event)
{
	return waits_apply(&SINK_OWNER(sink, struct off_cpu, derivation.sink)->waits, event);
}

static struct symfold_error *finish(struct derivation *derivation)
{
	struct off_cpu *off_cpu = SINK_OWNER(&derivation->sink, struct off_cpu, derivation.sink);
	TRY(waits_finish(&off_cpu->waits));
	waits_warn(&off_cpu->waits);
	return NULL;
}

static void destroy(struct derivation *derivation)
{
	struct off_cpu *off_cpu = SINK_OWNER(&derivation->sink, struct off_cpu, derivation.sink);
	waits_deinit(&off_cpu->waits);
	free(off_cpu);
}

static struct symfold_error *create(const struct derivation_setup *setup, struct derivation **out)
{
	struct off_cpu *off_cpu;
	TRY(ALLOCATE(off_cpu, 1));
	off_cpu->derivation = (struct derivation){
		.sink = {.kinds = WAITS_KINDS, .consume = consume},
		.finish = finish,
		.destroy = destroy,
	};
	waits_init(&off_cpu->waits, setup, take_wait);
	*out = &off_cpu->derivation;
	return NULL;
}

const struct derived_event off_cpu_derived_event = {
	.type = {.name = "off-cpu", .quantity = QUANTITY_OFF_CPU_TIME},
	.missing = "no thread is seen both to leave the CPU and to return. " SWITCHES_ADVICE,
	.needs = "context switch",
	.advise = derived_advise_on_waits,
	.follows_waits = true,
	.create = create,
};
