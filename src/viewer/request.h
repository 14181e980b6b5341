// The parameters of one request. Those that choose and filter samples have the
// command line's names and parsers.
#ifndef SYMFOLD_VIEWER_REQUEST_H
#define SYMFOLD_VIEWER_REQUEST_H

#include "pipeline/option.h"
#include "pipeline/pipeline.h"
#include "query/totals.h"

enum table_order { ORDER_EXCLUSIVE, ORDER_INCLUSIVE, ORDER_NAME, ORDER_FIRST };

// A zeroed request has no parameters. Strings are borrowed.
struct request {
	struct pipeline_options options; // only `event` and `view`
	bool absolute;
	// The parameters above as text. Equal texts ask for equal views.
	struct buffer view_key;

	const char *function, *search, *zoom, *open;
	enum totals_key by;
	enum table_order sort;
	unsigned rows, width;
	bool invert, reverse, reveal, base;
};

void request_deinit(struct request *request);
// Whether an option of the command line is one that each request may set.
bool request_is_view_parameter(const char *name);
// Besides the view's parameters it takes `own`, a list of names separated by spaces.
// `value` may be NULL. A fault is ERROR_USAGE, and its message starts with "--NAME".
MUST_USE struct symfold_error *request_set(struct request *request, const char *own,
					   const char *name, const char *value);
// For faults that no single parameter shows.
MUST_USE struct symfold_error *request_check(const struct request *request);

#endif
