#include "viewer/hang_ups.h"

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>

// A signal that another thread takes does not end the wait.
enum { LONGEST_WAIT_MS = 200 };

struct hang_ups {
	int epoll;
	pthread_mutex_t lock;
	struct waiting_client *clients;
	bool ended;
};

struct symfold_error *hang_ups_create(struct hang_ups **out)
{
	SCOPED(free) struct hang_ups *hang_ups = NULL;
	TRY(ALLOCATE(hang_ups, 1));
	hang_ups->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (hang_ups->epoll < 0)
		return error_errno("watching connections");
	pthread_mutex_init(&hang_ups->lock, NULL);
	*out = TAKE(hang_ups);
	return NULL;
}

void hang_ups_destroy(struct hang_ups *hang_ups)
{
	if (!hang_ups)
		return;
	close(hang_ups->epoll);
	pthread_mutex_destroy(&hang_ups->lock);
	free(hang_ups);
}

static void check(const struct hang_ups *hang_ups, struct waiting_client *client)
{
	struct pollfd state = {client->socket, POLLRDHUP};
	if (hang_ups->ended || poll(&state, 1, 0) > 0)
		client->monitor.cancelled = true;
}

void hang_ups_watch(struct hang_ups *hang_ups, struct waiting_client *client)
{
	pthread_mutex_lock(&hang_ups->lock);
	client->next = hang_ups->clients;
	hang_ups->clients = client;
	check(hang_ups, client);
	// If this fails, the work merely runs to its end.
	epoll_ctl(hang_ups->epoll, EPOLL_CTL_ADD, client->socket,
		  &(struct epoll_event){EPOLLRDHUP | EPOLLONESHOT});
	pthread_mutex_unlock(&hang_ups->lock);
}

void hang_ups_forget(struct hang_ups *hang_ups, struct waiting_client *client)
{
	pthread_mutex_lock(&hang_ups->lock);
	epoll_ctl(hang_ups->epoll, EPOLL_CTL_DEL, client->socket, NULL);
	struct waiting_client **link = &hang_ups->clients;
	while (*link != client)
		link = &(*link)->next;
	*link = client->next;
	pthread_mutex_unlock(&hang_ups->lock);
}

void hang_ups_run(struct hang_ups *hang_ups, const struct monitor *until)
{
	for (bool ended = false; !ended;) {
		// An event only wakes this up: its client may be gone by now.
		struct epoll_event event;
		epoll_wait(hang_ups->epoll, &event, 1, LONGEST_WAIT_MS);
		pthread_mutex_lock(&hang_ups->lock);
		ended = hang_ups->ended = until->cancelled;
		for (struct waiting_client *client = hang_ups->clients; client;
		     client = client->next)
			check(hang_ups, client);
		pthread_mutex_unlock(&hang_ups->lock);
	}
}
