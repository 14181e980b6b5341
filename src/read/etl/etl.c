#include "read/etl/etl.h"

#include "read/etl/translator.h"

// Windows works the boot time out anew for each session, and a rundown session
// starts after the others have ended.
#define BOOT_SLACK_NS INT64_C(10000000000)
#define SESSION_GAP_NS INT64_C(120000000000)

static bool starts_in_time(const struct etl_log_header *header, const struct etl_log_header *other)
{
	int64_t end_ns = filetime_to_unix_ns(other->end_time);
	return !end_ns || filetime_to_unix_ns(header->start_time) <= end_ns + SESSION_GAP_NS;
}

static bool same_recording(struct bytes head, struct bytes other_head)
{
	struct etl_log_header a, b;
	SCOPED(error_destroy)
	struct symfold_error *err =
		etl_log_header_parse(head, &a) ?: etl_log_header_parse(other_head, &b);
	return !err && a.clock.ticks_per_second == b.clock.ticks_per_second &&
	       llabs(filetime_to_unix_ns(a.boot_time) - filetime_to_unix_ns(b.boot_time)) <=
		       BOOT_SLACK_NS &&
	       starts_in_time(&a, &b) && starts_in_time(&b, &a);
}

static struct symfold_error *read_etl(const struct reading *reading)
{
	SCOPED_VALUE(etl_session_deinit)
	struct etl_session session = {.trace = reading->trace, .jobs = reading->jobs};
	SCOPED_VALUE(etl_survey_deinit) struct etl_survey survey = {0};
	TRY(etl_session_open(&session, reading->inputs, reading->input_count));
	TRY(etl_survey_run(&session, reading->sink, &survey));
	return etl_translate(&survey);
}

const struct reader etl_reader = {
	.name = "etl",
	.is_irreplaceable = true,
	.names_processes_late = true,
	.probe = etl_log_header_probe,
	.same_recording = same_recording,
	.read = read_etl,
};
