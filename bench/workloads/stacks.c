/*
 * Workload with deep, varied call stacks.  Usage: stacks SECONDS
 *
 * Two named threads walk a fixed pseudo-random call graph of 512 functions
 * until the process has used SECONDS of CPU time.  Popular paths repeat and
 * rare ones form a long tail, as in a server.  The leaves reach libc (through
 * the PLT and through a callback), the vdso and the kernel.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))

enum { NODES = 512, PATHS = 20000, MIN_DEPTH = 6, MAX_DEPTH = 56 };

typedef uint64_t node_fn(uint64_t path, int depth);
static node_fn *const nodes[NODES];
static double budget;

static inline uint64_t mix(uint64_t x)
{
	x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15u + 1;
	return x ^ (x >> 29);
}

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
	return (x > y) - (x < y);
}

static NOINLINE uint64_t leaf_hash(uint64_t x)
{
	for (int i = 0; i < 4000; i++)
		x = mix(x);
	return x;
}

static NOINLINE uint64_t leaf_sort(uint64_t x)
{
	uint64_t v[128];
	for (int i = 0; i < 128; i++)
		v[i] = x = mix(x);
	qsort(v, 128, sizeof v[0], compare);
	return v[0];
}

static NOINLINE uint64_t leaf_format(uint64_t x)
{
	char text[64];
	for (int i = 0; i < 30; i++) {
		snprintf(text, sizeof text, "%g", (double)mix(x));
		x += strlen(text);
	}
	return x;
}

static NOINLINE uint64_t leaf_clock(uint64_t x)
{
	struct timespec now;
	for (int i = 0; i < 200; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
	return x + (uint64_t)now.tv_nsec;
}

static NOINLINE uint64_t leaf_fault(uint64_t x)
{
	size_t size = 4 * 4096;
	char *p = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (p != MAP_FAILED) {
		memset(p, 1, size);
		munmap(p, size);
	}
	return x;
}

static NOINLINE uint64_t run_leaf(uint64_t x)
{
	static uint64_t (*const leaves[8])(uint64_t) = {
		leaf_hash, leaf_hash,	leaf_hash,  leaf_hash,
		leaf_sort, leaf_format, leaf_clock, leaf_fault,
	};
	return leaves[x % 8](x) + 1;
}

/* Each node has four callees and strongly prefers the first.  Using the
 * callee's result keeps the call from becoming a jump. */
static inline uint64_t step(unsigned id, uint64_t path, int depth)
{
	if (depth == 0)
		return run_leaf(mix(path)) + id;
	path = mix(path);
	unsigned edge = path % 8 ? 0 : 1 + (unsigned)(path >> 8) % 3;
	return nodes[mix(id * 4 + edge) % NODES](path, depth - 1) + id;
}

/* Expand M once for each three-digit octal number. */
#define EACH8(M, p) M(p##0) M(p##1) M(p##2) M(p##3) M(p##4) M(p##5) M(p##6) M(p##7)
#define EACH64(M, p)                                                                               \
	EACH8(M, p##0)                                                                             \
	EACH8(M, p##1)                                                                             \
	EACH8(M, p##2) EACH8(M, p##3) EACH8(M, p##4) EACH8(M, p##5) EACH8(M, p##6) EACH8(M, p##7)
#define EACH512(M)                                                                                 \
	EACH64(M, 00)                                                                              \
	EACH64(M, 01)                                                                              \
	EACH64(M, 02) EACH64(M, 03) EACH64(M, 04) EACH64(M, 05) EACH64(M, 06) EACH64(M, 07)

#define DEFINE_NODE(n)                                                                             \
	static NOINLINE uint64_t request_stage_##n(uint64_t path, int depth)                       \
	{                                                                                          \
		return step(n, path, depth);                                                       \
	}
#define LIST_NODE(n) request_stage_##n,

EACH512(DEFINE_NODE)
static node_fn *const nodes[NODES] = {EACH512(LIST_NODE)};

static void *worker(void *name)
{
	uint64_t state = strlen(name);
	volatile uint64_t sink = 0;

	pthread_setname_np(pthread_self(), name);
	while ((double)clock() / CLOCKS_PER_SEC < budget) {
		for (int i = 0; i < 100; i++) {
			state = mix(state);
			/* A random shift skews the choice towards small path numbers. */
			uint64_t path = mix((state % PATHS) >> (state >> 32) % 10);
			int depth = MIN_DEPTH + (int)(path % (MAX_DEPTH - MIN_DEPTH));
			sink += nodes[(path >> 16) % 4](path, depth);
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	budget = argc > 1 ? strtod(argv[1], NULL) : 1;
	if (pthread_create(&thread, NULL, worker, "pool worker 1") != 0)
		return 1;
	worker("stacks");
	return pthread_join(thread, NULL) != 0;
}
