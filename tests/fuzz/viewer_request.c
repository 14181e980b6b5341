// The input's first line is a route, and each further one is NAME=VALUE. It is
// answered for one small trace, and for that trace's diff with another.
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/text.h"
#include "fuzz.h"
#include "viewer/routes.h"

#define SAMPLE(thread, time, frames) "app " thread " [000] " time ": 1000 cpu-clock:\n" frames "\n"
#define FRAME(function, module) "\t401000 " function " (" module ")\n"
#define BELOW_MAIN(function, module) FRAME(function, module) FRAME("main", "/app")

static const char *const traces[] = {
	SAMPLE("1/1", "1.000", FRAME("f", "/app") BELOW_MAIN("f", "/app"))
		SAMPLE("1/2", "1.001", BELOW_MAIN("F", "/app"))
			SAMPLE("3/3", "1.005", BELOW_MAIN("g<a;b>", "/lib/libc.so"))
				SAMPLE("3/3", "1.009", ""),
	SAMPLE("4/4", "2.000", BELOW_MAIN("f.isra.0", "/app")),
};

// For the length of the process.
static const char **trace_path(size_t index)
{
	static char texts[ARRAY_LENGTH(traces)][32];
	static const char *paths[ARRAY_LENGTH(traces)];
	if (!paths[index]) {
		int fd = memfd_create("trace", 0);
		if (fd < 0 || file_write(fd, bytes_of_string(traces[index])))
			abort();
		snprintf(texts[index], sizeof(texts[index]), "/proc/self/fd/%d", fd);
		paths[index] = texts[index];
	}
	return &paths[index];
}

static struct symfold_error *answer(struct explorer *explorer, struct bytes rest)
{
	SCOPED_VALUE(arena_deinit) struct arena arena = {0};
	const char *name, *value;
	TRY(arena_copy(&arena, text_split(&rest, '\n'), &name));
	const struct route *route = route_find(name);
	if (!route)
		return NULL;
	SCOPED_VALUE(request_deinit) struct request request = {0};
	while (rest.size) {
		struct bytes line = text_split(&rest, '\n');
		TRY(arena_copy(&arena, text_split(&line, '='), &name));
		TRY(arena_copy(&arena, line, &value));
		TRY(request_set(&request, route->parameters, name, value));
	}
	SCOPED_VALUE(buffer_deinit) struct buffer body = {0};
	SCOPED(output_destroy) struct output *output = NULL;
	TRY(output_open_buffer(&body, &output));
	return route_answer(route, explorer, &request, &(struct monitor){0}, output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct monitor monitor;
	static struct pipeline pipeline = {.options.symbols = {.no_symbols = true, .offline = true},
					   .monitor = &monitor};
	static struct explorer explorers[2];
	for (size_t is_diff = 0; is_diff < ARRAY_LENGTH(explorers); is_diff++) {
		struct explorer *explorer = &explorers[is_diff];
		if (!explorer->trace.pipeline) {
			explorer->trace = (struct loads){&pipeline, {trace_path(0), 1}};
			explorer->base = (struct loads){&pipeline, {trace_path(1), is_diff}};
			if (answer(explorer, BYTES_LITERAL("api/top")))
				abort();
		}
		SCOPED(error_destroy)
		struct symfold_error *err = answer(explorer, bytes_of(data, size));
		if (err && !error_is(err, ERROR_USAGE) && !error_is(err, ERROR_UNSUPPORTED) &&
		    !error_is(err, ERROR_NO_MEMORY))
			abort();
	}
	return 0;
}
