// Runs code at one address under two names, for CPU times of 3 to 1, and writes a jitdump.
#include <stdint.h>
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

static uint64_t now(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void run(FILE *dump, char *code, const char name[8], uint64_t cpu_ns)
{
	static uint64_t index;
	uint64_t size = __stop_model - __start_model, address = (uintptr_t)code;
	uint64_t pid = getpid();
	uint64_t load[] = {(64 + size) << 32,
			   now(CLOCK_MONOTONIC),
			   pid << 32 | pid,
			   address,
			   address,
			   size,
			   ++index};
	memcpy(code, __start_model, size);
	__builtin___clear_cache(code, code + size);
	fwrite(load, sizeof(load), 1, dump);
	fwrite(name, 8, 1, dump);
	fwrite(code, size, 1, dump);
	for (uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + cpu_ns;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		((void (*)(void))code)();
}

int main(void)
{
	char path[32];
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	FILE *dump = fopen(path, "w+");
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (!dump || code == MAP_FAILED)
		return 1;
	uint32_t header[] = {0x4A695444, 1, 40, 62, 0, getpid()};
	uint64_t time_and_flags[] = {now(CLOCK_MONOTONIC), 0};
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED)
		return 1;
	fwrite(header, sizeof(header), 1, dump);
	fwrite(time_and_flags, sizeof(time_and_flags), 1, dump);
	for (int round = 0; round < 3; round++) {
		run(dump, code, "longer_", 90000000);
		run(dump, code, "shorter", 30000000);
	}
	return fclose(dump);
}
