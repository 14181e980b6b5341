#include "symbols/find/jit_evidence.h"

#include "base/clock.h"

// Archives drop the seconds' fractions.
#define ARCHIVE_GRAIN_NS INT64_C(2000000000)

struct trial {
	struct this_boot *boot;
	const struct trace *trace;
	const struct jit_query *query;
	struct jit_candidate candidate;
};

static struct jit_verdict another_run(const char *reason)
{
	return (struct jit_verdict){.reason_code = REASON_ANOTHER_RUN, .reason = reason};
}

static struct jit_verdict no_evidence(const char *reason)
{
	return (struct jit_verdict){.reason_code = REASON_NO_EVIDENCE, .reason = reason};
}

// Where the file's last change, moved by `slack_ns`, lies relative to a moment of the trace.
static enum date_order order_of_change(const struct trial *trial, int64_t slack_ns, int64_t time_ns)
{
	int64_t date_ns = MIN_OF(trial->candidate.content->modified_unix_ns, INT64_MAX / 2);
	return recording_date_order(trial->boot, trial->trace, MAX_OF(date_ns, 0) + slack_ns,
				    time_ns);
}

// The dates of the trace's own file are left out, since a slow copy has misleading ones.
static bool recording_has_date(const struct trial *trial)
{
	return trial->trace->start_unix_ns > 0 ||
	       trace_is_from_this_boot(trial->boot, trial->trace);
}

static bool predates_process(const struct trial *trial, int64_t slack_ns)
{
	return trial->query->began_ns >= 0 &&
	       order_of_change(trial, slack_ns, trial->query->began_ns) == DATE_BEFORE;
}

static bool outlives_process(const struct trial *trial)
{
	return trial->query->ended_ns != INT64_MAX &&
	       order_of_change(trial, -TICK_NS, trial->query->ended_ns) == DATE_AFTER;
}

static bool predates_boot(const struct trial *trial)
{
	int64_t boot_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
	return trial->candidate.content->modified_unix_ns < boot_ns;
}

#define OLDER "from another run: it is older than the process"
#define NEWER "from another run: it was written after the process ended"

static struct jit_verdict judge_in_place(const struct trial *trial)
{
	if (!trace_is_from_this_host(trial->trace))
		return no_evidence("not used, as the trace is from another host");
	if (predates_process(trial, TICK_NS))
		return another_run(OLDER);
	if (outlives_process(trial))
		return another_run(NEWER);
	// A process that outlived the recording may write its map later, but not in another boot.
	if (trace_is_from_this_boot(trial->boot, trial->trace))
		return predates_boot(trial) ? another_run(OLDER)
					    : (struct jit_verdict){.evidence = EVIDENCE_UNCHANGED};
	if (order_of_change(trial, TICK_NS, 0) == DATE_AFTER &&
	    recorder_may_have_run_until(trial->boot, trial->trace,
					trial->candidate.content->modified_unix_ns))
		return (struct jit_verdict){.evidence = EVIDENCE_UNCHANGED};
	return no_evidence("not used, as the machine has restarted since the recording");
}

// A copy may be dated later than its original, but never earlier.
static struct jit_verdict judge_dates(const struct trial *trial)
{
	const struct jit_candidate *candidate = &trial->candidate;
	if (candidate->place == JIT_IN_PLACE)
		return judge_in_place(trial);
	if (candidate->is_at_own_path) {
		struct jit_verdict verdict = judge_in_place(trial);
		if (verdict.reason_code != REASON_NO_EVIDENCE)
			return verdict;
	}
	bool may_be_left_over = candidate->place == JIT_BESIDE_TRACE || candidate->has_other_pid;
	if (may_be_left_over && recording_has_date(trial) &&
	    predates_process(trial, ARCHIVE_GRAIN_NS))
		return another_run(OLDER);
	return (struct jit_verdict){.evidence = EVIDENCE_VOUCHED};
}

static struct jit_verdict judge_dump(const struct trial *trial)
{
	switch (jit_content_check_clock(trial->candidate.content, trial->trace, trial->query)) {
	case JIT_CLOCK_EARLIER:
		return another_run("from another run: it was begun before the process mapped it");
	case JIT_CLOCK_LATER:
		return another_run("from another run: it was begun after the process mapped it");
	case JIT_CLOCK_AGREES:
		// The time of its mapping is then the file's identity.
		if (trial->query->began_ns >= 0 && trial->candidate.place != JIT_IN_PLACE)
			return (struct jit_verdict){.evidence = EVIDENCE_IDENTITY};
		return judge_dates(trial);
	default:
		return judge_dates(trial);
	}
}

struct jit_verdict jit_evidence_judge(struct this_boot *boot, const struct trace *trace,
				      const struct jit_query *query, struct jit_candidate candidate)
{
	const struct trial trial = {boot, trace, query, candidate};
	if (query->dump_path)
		return judge_dump(&trial);
	const struct jit_methods *methods = &candidate.content->methods;
	if (!methods->list.count)
		return (struct jit_verdict){.reason_code = REASON_UNREADABLE,
					    .reason = "it lists no method"};
	if (query->fits_memory && !query->fits_memory(query->context, query->process, methods))
		return another_run(
			"from another run: none of its methods is in the process's JIT memory");
	return judge_dates(&trial);
}
