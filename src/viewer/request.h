// The parameters of one request. Those that choose and filter samples have the
// command line's names and parsers.
#ifndef SYMFOLD_VIEWER_REQUEST_H
#define SYMFOLD_VIEWER_REQUEST_H

#include "pipeline/option.h"
#include "pipeline/pipeline.h"
#include "query/lanes.h"
#include "query/totals.h"

enum table_order { ORDER_EXCLUSIVE, ORDER_INCLUSIVE, ORDER_NAME, ORDER_FIRST };

struct time_bound {
	bool is_given;
	int64_t time_ns;
};

// A zeroed request has no parameters. Strings are borrowed.
struct request {
	struct pipeline_options options; // only `event` and `view`
	bool has_root;			 // or else that of the command line holds
	bool absolute;
	// The parameters above as text. Equal texts ask for equal views.
	struct buffer view_key;

	const char *function, *module, *search, *zoom, *open;
	struct totals_options totals; // only `by` and `label`
	enum table_order sort;
	unsigned rows, width;
	bool invert, reverse, reveal, base;

	// For lanes and the chart. These choose within a view, so a change of them needs no new
	// one.
	struct time_bound from, to;
	u32_vector threads, closed;
	unsigned lane, first;
	const char *find;
	enum lane_order order;
};

void request_deinit(struct request *request);
// Whether an option of the command line only sets the first view, since each request has its own.
bool request_is_view_parameter(const char *name);
// Besides the view's parameters it takes `own`, a list of names separated by spaces.
// `value` may be NULL. A fault is ERROR_USAGE, and its message starts with "--NAME".
MUST_USE struct symfold_error *request_set(struct request *request, const char *own,
					   const char *name, const char *value);
// The naming options of the command line, with the request's on top of them.
struct naming_options request_naming(const struct request *request, struct naming_options given);
// For faults that no single parameter shows.
MUST_USE struct symfold_error *request_check(const struct request *request);

#endif
