// Cancels the work for clients that have gone away. The page closes the
// connection of a request as soon as a newer one replaces it.
#ifndef SYMFOLD_VIEWER_HANG_UPS_H
#define SYMFOLD_VIEWER_HANG_UPS_H

#include "base/monitor.h"

struct hang_ups;

// Set `socket` and zero the rest.
struct waiting_client {
	int socket;
	struct monitor monitor; // is cancelled when the client hangs up
	struct waiting_client *next;
};

MUST_USE struct symfold_error *hang_ups_create(struct hang_ups **out);
void hang_ups_destroy(struct hang_ups *hang_ups);

// These two are for any thread.
void hang_ups_watch(struct hang_ups *hang_ups, struct waiting_client *client);
void hang_ups_forget(struct hang_ups *hang_ups, struct waiting_client *client);
// Watches until `until` is cancelled, then cancels all clients, now and to come.
void hang_ups_run(struct hang_ups *hang_ups, const struct monitor *until);

#endif
