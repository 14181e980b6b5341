// What the tables over a view have in common.
#ifndef SYMFOLD_WRITE_VIEW_REPORT_H
#define SYMFOLD_WRITE_VIEW_REPORT_H

#include "query/view.h"
#include "write/report.h"

// Writes the event, the unit and the total.
void view_report_describe(struct report *report, const struct view *view);
// Such as "1,250.0 ms in 5,000 samples of cpu-clock".
void view_report_append_total(struct buffer *line, const struct view *view);

// Nanoseconds are too fine to read, so text shows milliseconds.
const char *view_report_unit_for_people(const struct view *view);
struct value view_report_milliseconds(const struct view *view, uint64_t weight);
struct value view_report_weight_for_people(const struct view *view, uint64_t weight);

// Such as "Excl ms".
struct weight_heading {
	char text[48];
};

struct weight_heading view_report_heading(const struct view *view, const char *what);

static inline struct value view_report_weight(const struct view *view, uint64_t weight)
{
	return value_weight(weight, view->weight_scale);
}

static inline struct value view_report_share(const struct view *view, uint64_t weight)
{
	return value_percent((double)weight, (double)view->total);
}

#endif
