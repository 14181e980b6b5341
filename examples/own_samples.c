// Feeds samples by hand: a program records its own stack at each allocation, and
// prints folded stacks weighted by bytes.
//
//	cc -g own_samples.c $(pkg-config --cflags --libs symfold) -o own_samples && ./own_samples
#include <execinfo.h>
#include <inttypes.h>
#include <stdlib.h>
#include <symfold.h>
#include <unistd.h>

enum { MOST_FRAMES = 64 };

static struct symfold_sampler *sampler;

static void check(struct symfold_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "own_samples: %s\n", symfold_error_message(error));
	exit(1);
}

static void add_own_images(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4200], path[4096], permissions[5];
	while (maps && fgets(line, sizeof(line), maps)) {
		struct symfold_image image = {.size = sizeof(image), .pid = getpid(), .path = path};
		uint64_t end;
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %4095[^\n]",
			   &image.start, &end, permissions, &image.offset, path) < 5 ||
		    permissions[2] != 'x')
			continue;
		image.length = end - image.start;
		check(symfold_sampler_add_image(sampler, &image));
	}
	if (maps)
		fclose(maps);
}

static void *tracked_malloc(size_t bytes)
{
	void *frames[MOST_FRAMES];
	uint64_t addresses[MOST_FRAMES];
	struct symfold_sample sample = {
		.size = sizeof(sample),
		.pid = getpid(),
		.tid = getpid(),
		.weight = bytes,
		.addresses = addresses,
		.depth = backtrace(frames, MOST_FRAMES),
		.thread_name = "example",
	};
	for (size_t i = 0; i < sample.depth; i++)
		addresses[i] = (uintptr_t)frames[i];
	check(symfold_sampler_add_sample(sampler, &sample));
	return malloc(bytes);
}

static void load_table(void)
{
	free(tracked_malloc(3000));
}

static void load_index(void)
{
	free(tracked_malloc(1000));
}

int main(void)
{
	struct symfold_session *session;
	struct symfold_profile *profile;
	check(symfold_session_create(NULL, &session));
	check(symfold_set_option(session, "offline", NULL));
	check(symfold_sampler_create(session, "bytes", &sampler));
	add_own_images();

	load_table();
	load_index();

	check(symfold_sampler_finish(sampler, &profile));
	check(symfold_set_option(session, "fold", "!tracked_malloc"));
	check(symfold_export(profile, SYMFOLD_FOLDED, stdout));
	symfold_profile_destroy(profile);
	symfold_sampler_destroy(sampler);
	symfold_session_destroy(session);
	return 0;
}
