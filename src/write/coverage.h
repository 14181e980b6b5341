// What every report over events writes alike: its head, the flag for figures that
// losses affect, and the length of its lists.
#ifndef SYMFOLD_WRITE_COVERAGE_H
#define SYMFOLD_WRITE_COVERAGE_H

#include <limits.h>

#include "analysis/coverage.h"
#include "write/report.h"

void coverage_write(const struct coverage *coverage, struct monitor *monitor,
		    struct report *report);
// If events were lost or unreadable, says so under the figures just written.
void coverage_flag(const struct coverage *coverage, struct report *report);
// The same as the title of a table of counts; else NULL.
const char *coverage_caveat(const struct coverage *coverage);

// The column that tells the rows of several traces apart.
static inline struct report_column trace_column(size_t trace_count)
{
	return (struct report_column){"trace", trace_count > 1 ? "Trace" : NULL};
}

// The value of -n when the user gave none.
#define ROWS_UNSET UINT_MAX

// How many of `count` rows to write. Without -n, only text is cut.
static inline size_t rows_to_show(const struct report *report, unsigned wanted, size_t in_text,
				  size_t count)
{
	if (wanted == ROWS_UNSET)
		return report_format(report) == REPORT_TEXT ? MIN_OF(count, in_text) : count;
	return MIN_OF(count, wanted ?: SIZE_MAX);
}

static inline void rows_note_omitted(struct report *report, size_t shown, size_t count)
{
	if (shown < count)
		report_line(report, "(%zu more; -n 0 shows all)", count - shown);
}

#endif
