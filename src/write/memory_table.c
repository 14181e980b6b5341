#include "write/memory_table.h"

#include <math.h>

#include "write/coverage.h"
#include "write/missing_events.h"

enum { PLOT_ROWS = 8 };

#define TALLY_COLUMNS                                                                              \
	{"reserved", "Reserved", .spare_rank = 2}, {"committed", "Committed"},                     \
		{"decommitted", "Decommitted", .spare_rank = 1},                                   \
		{"released", "Released", .spare_rank = 2}, {"net_committed", "Net committed"},     \
		{"reserve_calls", NULL}, {"commit_calls", NULL}, {"decommit_calls", NULL},         \
	{                                                                                          \
		"release_calls", NULL                                                              \
	}
#define TALLY_VALUES(tally)                                                                        \
	value_count((tally).bytes.reserved), value_count((tally).bytes.committed),                 \
		value_count((tally).bytes.decommitted), value_count((tally).bytes.released),       \
		net_committed((tally).bytes), value_count((tally).calls.reserved),                 \
		value_count((tally).calls.committed), value_count((tally).calls.decommitted),      \
		value_count((tally).calls.released)

static struct value net_committed(struct memory_amounts bytes)
{
	struct value net = value_count(MAX_OF(bytes.committed, bytes.decommitted) -
				       MIN_OF(bytes.committed, bytes.decommitted));
	net.negative = bytes.decommitted > bytes.committed;
	return net;
}

static void write_totals(const struct memory_use *use, struct report *report)
{
	static const struct report_column columns[] = {TALLY_COLUMNS};
	const struct value values[] = {TALLY_VALUES(use->total)};
	report_field(report, "unit", use->has_events ? "Unit" : NULL, value_text("bytes"));
	for (size_t i = 0; i < ARRAY_LENGTH(columns); i++)
		figure_write(report, columns[i].key, columns[i].heading, use->has_events,
			     values[i]);
}

static void write_processes(const struct memory_use *use, enum memory_table csv_table,
			    struct report *report)
{
	const struct report_column columns[] = {trace_column(use->scope.coverage.trace_count),
						{"pid", "PID"},
						{"name", "Process"},
						TALLY_COLUMNS};
	report_begin_table(report,
			   (struct report_table){"processes", REPORT_COLUMNS(columns),
						 .secondary = csv_table != MEMORY_PROCESSES});
	VECTOR_FOR_EACH(process, &use->processes) {
		if (process->last_interval_plus_one)
			REPORT_ROW(report, value_id(process->trace), value_id(process->pid),
				   value_optional_text(process->name),
				   TALLY_VALUES(process->tally));
	}
	report_end_table(report);
}

static void write_intervals(const struct memory_use *use, enum memory_table csv_table,
			    struct report *report)
{
	const struct report_column columns[] = {trace_column(use->scope.coverage.trace_count),
						{"start_ms", "From (ms)"},
						{"end_ms", "To (ms)", .spare_rank = 3},
						{"pid", "PID"},
						{"name", "Process"},
						TALLY_COLUMNS};
	report_begin_table(report,
			   (struct report_table){"rows", REPORT_COLUMNS(columns),
						 .secondary = csv_table != MEMORY_INTERVALS});
	VECTOR_FOR_EACH(interval, &use->intervals) {
		const struct memory_process *process = &use->processes.items[interval->process];
		REPORT_ROW(report, value_id(process->trace), value_ms(interval->time.start_ns),
			   value_ms(interval->time.end_ns), value_id(process->pid),
			   value_optional_text(process->name), TALLY_VALUES(interval->tally));
	}
	report_end_table(report);
}

static void write_ranges(const struct memory_use *use, enum memory_table csv_table,
			 struct report *report)
{
	const struct report_column columns[] = {trace_column(use->scope.coverage.trace_count),
						{"pid", "PID"},
						{"name", "Process"},
						{"state", "State"},
						{"start", "Start"},
						{"end", "End"},
						{"bytes", "Bytes"}};
	report_begin_table(report,
			   (struct report_table){"ranges", "Live ranges", REPORT_COLUMNS(columns),
						 .secondary = csv_table != MEMORY_RANGES});
	VECTOR_FOR_EACH(range, &use->ranges) {
		const struct memory_process *process = &use->processes.items[range->process];
		REPORT_ROW(report, value_id(process->trace), value_id(process->pid),
			   value_optional_text(process->name),
			   value_text(range->committed ? "committed" : "reserved"),
			   value_address(range->start), value_address(range->end),
			   value_count(range->end - range->start));
	}
	report_end_table(report);
}

static double real_of(struct value quantity)
{
	return quantity.negative ? -(double)quantity.integer : (double)quantity.integer;
}

// Columns stand on the line of no change, or hang from it.
static void draw_plot(const struct value *levels, struct report *report)
{
	double top = 0, bottom = 0;
	for (size_t i = 0; i < MEMORY_PLOT_COLUMNS; i++) {
		top = fmax(top, real_of(levels[i]));
		bottom = fmin(bottom, real_of(levels[i]));
	}
	if (top == bottom)
		return;
	double step = (top - bottom) / PLOT_ROWS;
	int width = (int)MIN_OF(report_width(report) ?: SIZE_MAX, MEMORY_PLOT_COLUMNS);
	report_blank_line(report);
	report_line(report, "Net committed over time, from %.0f to %.0f bytes", bottom, top);
	for (int row = (int)ceil(top / step); row >= (int)floor(bottom / step); row--) {
		char line[MEMORY_PLOT_COLUMNS];
		int length = 0;
		for (int i = 0; i < width; i++) {
			double height =
				real_of(levels[(i + 1) * MEMORY_PLOT_COLUMNS / width - 1]) / step;
			bool filled = row > 0 ? height > row - 1 : height < row + 1;
			line[i] = (char)(!row ? '-' : filled ? '#' : ' ');
			length = line[i] == ' ' ? length : i + 1;
		}
		report_line(report, "%.*s", length, line);
	}
}

static void write_plot(const struct memory_use *use, struct report *report)
{
	struct value levels[MEMORY_PLOT_COLUMNS];
	struct memory_amounts so_far = {0};
	for (size_t i = 0; i < MEMORY_PLOT_COLUMNS; i++) {
		so_far.committed = saturating_add(so_far.committed, use->plot[i].committed);
		so_far.decommitted = saturating_add(so_far.decommitted, use->plot[i].decommitted);
		levels[i] = net_committed(so_far);
	}
	draw_plot(levels, report);
	struct json *json = report_json(report);
	if (!json)
		return;
	json_begin_array(json, "plot");
	for (size_t i = 0; use->has_events && i < MEMORY_PLOT_COLUMNS; i++)
		value_write_json(json, NULL, levels[i]);
	json_end_array(json);
}

void memory_table_write(const struct memory_use *use, enum memory_table csv_table,
			struct monitor *monitor, struct report *report)
{
	coverage_write(&use->scope.coverage, monitor, report);
	write_totals(use, report);
	if (use->has_events)
		coverage_flag(&use->scope.coverage, report);
	write_plot(use, report);
	write_processes(use, csv_table, report);
	write_intervals(use, csv_table, report);
	if (use->keeps_ranges)
		write_ranges(use, csv_table, report);
	missing_events_write(report, monitor,
			     &(struct needed_event){use->has_events, "VirtualAlloc", MEMORY_ADVICE},
			     1);
}
