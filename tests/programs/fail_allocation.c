// Preloaded, it fails the allocation whose number is $FAIL_ALLOCATION, counting from 1.
// If that is 0, it prints how many there were instead.
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static atomic_long made;
static long doomed = -1;

// Libraries that start before this would abort, and those are not ours to test.
__attribute__((constructor)) static void start(void)
{
	doomed = atol(getenv("FAIL_ALLOCATION"));
	unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void finish(void)
{
	if (!doomed)
		fprintf(stderr, "\n%ld\n", made);
}

static int fails(void)
{
	if (doomed < 0 || ++made != doomed)
		return 0;
	errno = ENOMEM;
	return 1;
}

void *malloc(size_t size)
{
	return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return fails() ? NULL : __libc_realloc(old, size);
}
