// Whether AVX2 may be used. Each routine that uses it also has a portable
// form with the same results, which a non-empty SYMFOLD_PORTABLE forces.
#ifndef SYMFOLD_BASE_CPU_H
#define SYMFOLD_BASE_CPU_H

#include <stdbool.h>

bool cpu_has_avx2(void);

#endif
