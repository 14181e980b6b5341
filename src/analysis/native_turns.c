#include "analysis/native_turns.h"

// The JDK's periods are whole milliseconds.
enum { SHORTEST_PERIOD_NS = 1000000 };

struct native_turn {
	bool has_sample;
	int64_t last_ns;
};

void native_turns_deinit(struct native_turns *turns)
{
	vector_deinit(&turns->threads);
}

struct symfold_error *native_turns_add(struct native_turns *turns, uint32_t thread, int64_t time_ns,
				       struct time_range *out)
{
	if (thread >= turns->threads.count)
		TRY(vector_resize(&turns->threads, (size_t)thread + 1));
	int64_t gap_ns = turns->period_ns ? time_ns - turns->last_ns : INT64_MAX;
	turns->period_ns =
		MIN_OF(turns->period_ns ?: JDK_PERIOD_NS, MAX_OF(gap_ns, SHORTEST_PERIOD_NS));
	turns->last_ns = time_ns;
	// A period without a sample is one in which no thread was in native code.
	if (gap_ns >= 2 * turns->period_ns)
		turns->round_start_ns = time_ns;

	struct native_turn *turn = &turns->threads.items[thread];
	*out = (struct time_range){MAX_OF(time_ns - turns->period_ns, 0), time_ns};
	if (turn->has_sample && turn->last_ns >= turns->round_start_ns)
		out->start_ns = turns->round_start_ns = turn->last_ns;
	*turn = (struct native_turn){.has_sample = true, .last_ns = time_ns};
	return NULL;
}
