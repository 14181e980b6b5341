#include "model/selection.h"

#include "base/text.h"

// As in PerfView: a time printed to the microsecond still selects its own sample.
enum { SLACK_NS = 600 };

void selection_deinit(struct selection *selection)
{
	vector_deinit(&selection->process_names);
	vector_deinit(&selection->pids);
	vector_deinit(&selection->tids);
	vector_deinit(&selection->labels);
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
			const char *command)
{
	VECTOR_FOR_EACH(name, &selection->process_names) {
		if (same_name(*name, process_name) || same_name(*name, command))
			return true;
	}
	return !selection->process_names.count;
}

static struct bytes key_of(const char *wanted)
{
	struct bytes text = bytes_of_string(wanted);
	return text_split(&text, '=');
}

static bool has_label(const struct selection_subject *subject, const char *wanted)
{
	struct bytes value = bytes_of_string(wanted), key = text_split(&value, '=');
	for (size_t i = 0; i < subject->labels.count; i++) {
		const struct label *label = &subject->labels.items[i];
		if (bytes_equal(string_pool_bytes(subject->strings, label->key), key) &&
		    bytes_equal(string_pool_bytes(subject->strings, label->value), value))
			return true;
	}
	return false;
}

static bool has_labels(const struct selection *selection, const struct selection_subject *subject)
{
	VECTOR_FOR_EACH(wanted, &selection->labels) {
		bool found = false;
		VECTOR_FOR_EACH(alternative, &selection->labels)
			found = found || (bytes_equal(key_of(*wanted), key_of(*alternative)) &&
					  has_label(subject, *alternative));
		if (!found)
			return false;
	}
	return true;
}

bool selection_has_subject(const struct selection *selection,
			   const struct selection_subject *subject)
{
	return selection_has_ids(selection, subject->pid, subject->tid) &&
	       selection_has_name(selection,
				  string_pool_text(subject->strings, subject->process_name),
				  string_pool_text(subject->strings, subject->command)) &&
	       has_labels(selection, subject);
}

bool selection_has_time(const struct selection *selection, int64_t time_ns)
{
	return (!selection->has_start || time_ns >= (__int128)selection->start_ns - SLACK_NS) &&
	       (!selection->has_end || time_ns <= (__int128)selection->end_ns + SLACK_NS);
}

// How much of the span that starts at `time_ns` lies within the range.
static uint64_t selection_overlap_ns(const struct selection *selection, int64_t time_ns,
				     uint64_t span_ns)
{
	__int128 start = time_ns, end = start + span_ns;
	if (selection->has_start)
		start = MAX_OF(start, selection->start_ns);
	if (selection->has_end)
		end = MIN_OF(end, selection->end_ns);
	return end > start ? (uint64_t)(end - start) : 0;
}

bool selection_clip(const struct selection *selection, bool weight_is_time, int64_t time_ns,
		    uint64_t *weight, uint64_t *count)
{
	bool is_inside = selection_has_time(selection, time_ns);
	if (weight_is_time)
		*weight = selection_overlap_ns(selection, time_ns, *weight);
	else if (!is_inside)
		*weight = 0;
	if (!is_inside)
		*count = 0;
	return is_inside || *weight;
}
