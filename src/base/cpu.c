#include "base/cpu.h"

#include <stdlib.h>

// Constant once the program or the library is loaded.
static bool has_avx2;

#ifdef __x86_64__
__attribute__((constructor)) static void detect(void)
{
	const char *portable = getenv("SYMFOLD_PORTABLE");
	__builtin_cpu_init();
	has_avx2 = !(portable && *portable) && __builtin_cpu_supports("avx2");
}
#endif

bool cpu_has_avx2(void)
{
	return has_avx2;
}
