// What the replies that show threads over time have in common.
#ifndef SYMFOLD_VIEWER_REPLY_TIME_H
#define SYMFOLD_VIEWER_REPLY_TIME_H

#include "query/lanes.h"
#include "viewer/reply.h"

struct timed_reply {
	const struct thread_log *log;
	struct selection range;	  // `from` and `to`, within the view's own range
	struct time_range window; // the same within the trace; never empty
	size_t width;
};

// Opens the reply and describes the window. In a diff, all that follows is of the newer trace,
// which becomes the reply's view.
MUST_USE struct symfold_error *reply_begin_timed(struct reply *reply, struct timed_reply *out);
// Whether `thread` and `lane` name it. False for all if the request has neither.
bool reply_chooses_thread(const struct reply *reply, const struct thread_log *log,
			  const struct logged_thread *thread);
// "name", "process", "pid", "tid" and, if that does not tell it from the others, "lane".
void reply_thread(struct reply *reply, const struct thread_log *log,
		  const struct logged_thread *thread);
// "weight", "running_weight" and "waiting_weight".
void reply_thread_weights(struct reply *reply, struct thread_weights weights);
// The percentage of each part that is covered, and at least 1 if any of it is. The key is left
// out if nothing is covered.
void reply_coverage(struct reply *reply, const char *key, const struct coverage_parts *parts);
// "paused": the same for the pauses in which a collector stopped that process.
MUST_USE struct symfold_error *reply_pauses(struct reply *reply, const struct timed_reply *timed,
					    uint32_t process);

#endif
