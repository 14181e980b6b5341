// An order for a view's rows that follows from what they hold, and not from their ids. Ids tell
// in which order a load met things, and that differs between a command, which reads only the
// chosen samples, and the viewer, which reads all. Both must write the same bytes.
#ifndef SYMFOLD_WRITE_PPROF_ORDER_H
#define SYMFOLD_WRITE_PPROF_ORDER_H

#include "query/view.h"

struct pprof_order {
	uint32_t *rows; // the indexes of the view's rows
	// For each of those, how many frames it shares with the row before. The root counts, even
	// where there is none.
	uint32_t *shared;
	uint32_t *chosen_frame; // for each frame, the one that stands for all that equal it
};

// `out` starts zeroed, and needs pprof_order_deinit() even after a failure.
MUST_USE struct symfold_error *pprof_order_find(const struct view *view, struct monitor *monitor,
						struct pprof_order *out);
void pprof_order_deinit(struct pprof_order *order);

#endif
