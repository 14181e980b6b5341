// Runs code at one address under three names in turn, for the same CPU time each, and lists them in
// a perf map. With an argument, it lists the first two and then waits for a line of input.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

__attribute__((section("model"), noinline, used)) static void spin(void)
{
	for (volatile int i = 0; i < 200000; i++)
		continue;
}

extern const char __start_model[], __stop_model[];

// Code is replaced only some time after it last ran.
static void run(char *code)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 5; clock() < end;)
		((void (*)(void))code)();
	usleep(200000);
}

int main(int argc, char **argv)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	size_t size = __stop_model - __start_model;
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!map || code == MAP_FAILED)
		return 1;
	memcpy(code, __start_model, size);
	__builtin___clear_cache(code, code + size);
	setlinebuf(map);
	fprintf(map, "%p %zx JS:*first a.js:1:1\n", code, size);
	if (!argv[1])
		run(code);
	fprintf(map, "%p %zx JS:*second a.js:2:1\n", code, size);
	printf("%d\n", getpid());
	fflush(stdout);
	if (argc > 1)
		getchar();
	run(code);
	fprintf(map, "%p %zx JS:*third a.js:3:1\n", code, size);
	run(code);
	return 0;
}
