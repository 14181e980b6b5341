// The table of `events`, written as the events are read.
#ifndef SYMFOLD_WRITE_EVENT_TABLE_H
#define SYMFOLD_WRITE_EVENT_TABLE_H

#include "analysis/event_list.h"
#include "write/report.h"

enum { EVENT_TABLE_MOST_COLUMNS = 9 };

// Set `report` and zero the rest.
struct event_table {
	struct report *report;
	struct buffer text;
	struct report_column columns[EVENT_TABLE_MOST_COLUMNS];
};

void event_table_deinit(struct event_table *table);
void event_table_begin(struct event_table *table, const struct event_query *query,
		       size_t trace_count);
// An event list's `take`, whose context is the table.
MUST_USE struct symfold_error *event_table_add(void *table, const struct listed_event *listed);
void event_table_end(struct event_table *table, const struct event_list *list);

#endif
