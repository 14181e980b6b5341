#include "model/selection.h"

#include "base/bytes.h"

// As in PerfView: a time printed to the microsecond still selects its own sample.
enum { SLACK_NS = 600 };

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->process_names);
	vector_deinit(&selection->pids);
	vector_deinit(&selection->tids);
}

struct symfold_error *selection_check(const struct selection *selection)
{
	if (selection->has_start && selection->has_end && selection->start_ns > selection->end_ns)
		return error_create(ERROR_USAGE, "--start is after --end");
	return NULL;
}

static bool allows(const u32_vector *ids, uint32_t wanted)
{
	VECTOR_FOR_EACH(id, ids) {
		if (*id == wanted)
			return true;
	}
	return !ids->count;
}

bool selection_has_ids(const struct selection *selection, uint32_t pid, uint32_t tid)
{
	return allows(&selection->pids, pid == NO_ID ? tid : pid) && allows(&selection->tids, tid);
}

// Root frames show `_` for a space, so either spelling selects.
static bool same_name(const char *a_text, const char *b_text)
{
	struct bytes a = bytes_without_suffix(bytes_of_string(a_text), ".exe");
	struct bytes b = bytes_without_suffix(bytes_of_string(b_text), ".exe");
	for (size_t i = 0; i < a.size && a.size == b.size; i++) {
		bool both_blank = strchr(" _", a.data[i]) && strchr(" _", b.data[i]);
		if (!both_blank &&
		    !bytes_equal_ignoring_case(bytes_of(a.data + i, 1), bytes_of(b.data + i, 1)))
			return false;
	}
	return a.size && a.size == b.size;
}

bool selection_has_name(const struct selection *selection, const char *process_name,
			const char *thread_name)
{
	VECTOR_FOR_EACH(name, &selection->process_names) {
		if (same_name(*name, process_name) || same_name(*name, thread_name))
			return true;
	}
	return !selection->process_names.count;
}

bool selection_has_time(const struct selection *selection, int64_t time_ns)
{
	return (!selection->has_start || time_ns >= (__int128)selection->start_ns - SLACK_NS) &&
	       (!selection->has_end || time_ns <= (__int128)selection->end_ns + SLACK_NS);
}

uint64_t selection_overlap_ns(const struct selection *selection, int64_t time_ns, uint64_t span_ns)
{
	__int128 start = time_ns, end = start + span_ns;
	if (selection->has_start)
		start = MAX_OF(start, selection->start_ns);
	if (selection->has_end)
		end = MIN_OF(end, selection->end_ns);
	return end > start ? (uint64_t)(end - start) : 0;
}
