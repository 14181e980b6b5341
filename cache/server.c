#include "cache/server.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/random.h>

#include "base/clock.h"
#include "cache/name.h"
#include "cache/store_key.h"

enum {
	FIRST_BACKOFF_MS = 200,
	MOST_BACKOFF_MS = 5000,
	MOST_RETRY_AFTER_SECONDS = 60,
	// So many files in a row may fail, each after its retries, before the server is given up.
	MOST_FAILURES = 3,
	WAIT_STEP_MS = 50,
};

struct server {
	struct endpoint endpoint;
	struct http_client *client;
	const struct monitor *monitor;

	pthread_mutex_t lock;
	bool has_answered, given_up, reported;
	unsigned failures;
	int64_t quiet_until_ms; // Retry-After binds every thread
	struct http_reply final_failure;

	pthread_mutex_t tier_lock;
	bool tier_asked;
	enum http_outcome tier_outcome;
};

struct symfold_error *server_create(const struct place *place, const struct server_options *options,
				    struct http_client *client, const struct monitor *monitor,
				    struct server **out)
{
	SCOPED(server_destroy) struct server *server = NULL;
	TRY(ALLOCATE(server, 1));
	*server = (struct server){.client = client,
				  .monitor = monitor,
				  .lock = PTHREAD_MUTEX_INITIALIZER,
				  .tier_lock = PTHREAD_MUTEX_INITIALIZER};
	TRY(endpoint_init(place, options, &server->endpoint));
	*out = TAKE(server);
	return NULL;
}

void server_destroy(struct server *server)
{
	if (server)
		endpoint_deinit(&server->endpoint);
	free(server);
}

const struct endpoint *server_endpoint(const struct server *server)
{
	return &server->endpoint;
}

int64_t server_backoff_ms(unsigned attempt)
{
	int64_t usual_ms = MIN_OF(FIRST_BACKOFF_MS << attempt, MOST_BACKOFF_MS);
	uint32_t chance;
	if (getrandom(&chance, sizeof(chance), GRND_NONBLOCK) != sizeof(chance))
		return usual_ms;
	return usual_ms / 2 + chance % usual_ms;
}

// Returns at once, with the reason in `reply`, if the server is given up.
static struct symfold_error *wait_for_turn(struct server *server, int64_t earliest_ms,
					   struct http_reply *reply, bool *given_up)
{
	for (;;) {
		pthread_mutex_lock(&server->lock);
		*given_up = server->given_up;
		if (*given_up)
			*reply = server->final_failure;
		int64_t until_ms = MAX_OF(earliest_ms, server->quiet_until_ms);
		pthread_mutex_unlock(&server->lock);
		TRY(monitor_check(server->monitor));
		int64_t left_ms = until_ms - clock_steady_ms();
		if (*given_up || left_ms <= 0)
			return NULL;
		usleep((useconds_t)MIN_OF(left_ms, WAIT_STEP_MS) * 1000);
	}
}

// Learns from a reply, and says whether to ask again.
static bool record(struct server *server, struct http_reply *reply, bool may_retry)
{
	bool hopeless = reply->outcome == HTTP_UNREACHABLE;
	if (reply->retry_after_seconds > MOST_RETRY_AFTER_SECONDS) {
		size_t size = strlen(reply->reason);
		snprintf(reply->reason + size, sizeof(reply->reason) - size,
			 "; it asks for a wait of %" PRId64 " s", reply->retry_after_seconds);
		hopeless = true;
	}
	bool retry = reply->outcome == HTTP_TRY_AGAIN && may_retry && !hopeless;

	pthread_mutex_lock(&server->lock);
	if (!hopeless && reply->retry_after_seconds > 0)
		server->quiet_until_ms =
			MAX_OF(server->quiet_until_ms,
			       clock_steady_ms() + reply->retry_after_seconds * 1000);
	if (reply->outcome == HTTP_TRY_AGAIN || reply->outcome == HTTP_NO_SERVICE) {
		// Such failures take long, or can lock an account.
		bool costly = reply->outcome == HTTP_NO_SERVICE || reply->retry_after_seconds > 0;
		if (!retry)
			hopeless |= ++server->failures >= MOST_FAILURES ||
				    (costly && !server->has_answered);
	} else if (!hopeless) {
		server->has_answered = true;
		server->failures = 0;
	}
	if (hopeless && !server->given_up) {
		server->given_up = true;
		server->final_failure = *reply;
	}
	pthread_mutex_unlock(&server->lock);
	return retry;
}

struct symfold_error *server_request(struct server *server, const char *key,
				     struct http_request request, struct http_reply *out)
{
	const struct endpoint *endpoint = &server->endpoint;
	SCOPED_VALUE(buffer_deinit) struct buffer url = {0};
	if (key) {
		buffer_printf(&url, "%s/", endpoint->url);
		name_append_encoded(&url, bytes_of_string(key), "/");
		if (endpoint->query)
			buffer_printf(&url, "?%s", endpoint->query);
		TRY(buffer_check(&url));
		request.url = buffer_string(&url);
	}
	int64_t earliest_ms = 0;
	for (unsigned attempt = 0;; attempt++) {
		bool given_up;
		TRY(wait_for_turn(server, earliest_ms, out, &given_up));
		if (given_up)
			return NULL;
		TRY(http_perform(server->client, endpoint, &request, out));
		if (!record(server, out, attempt < endpoint->retries))
			return NULL;
		earliest_ms = clock_steady_ms() + MAX_OF(out->retry_after_seconds, 0) * 1000 +
			      server_backoff_ms(attempt);
	}
}

struct symfold_error *server_is_two_tier(struct server *server, bool *known, bool *out)
{
	struct symfold_error *err = NULL;
	pthread_mutex_lock(&server->tier_lock);
	if (!server->tier_asked) {
		struct http_reply reply = {HTTP_FAILED};
		err = server_request(server, STORE_TWO_TIER_FILE, (struct http_request){HTTP_HEAD},
				     &reply);
		server->tier_asked = true;
		server->tier_outcome = reply.outcome;
	}
	*out = server->tier_outcome == HTTP_DONE;
	// The outcomes after this one say nothing about the file.
	*known = server->tier_outcome <= HTTP_FAILED;
	pthread_mutex_unlock(&server->tier_lock);
	return err;
}

const char *server_take_final_failure(struct server *server)
{
	pthread_mutex_lock(&server->lock);
	bool news = server->given_up && !server->reported;
	server->reported |= news;
	pthread_mutex_unlock(&server->lock);
	return news ? server->final_failure.reason : NULL;
}
