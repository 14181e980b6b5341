// Knows the standard libraries of C++, Rust, Go, Java, .NET and Python by their functions' names.
// Modules cannot tell, since most of that code is inlined, linked or compiled into the program.
// Nor are source files used, which most views do not load.
#ifndef SYMFOLD_QUERY_STANDARD_LIBRARY_H
#define SYMFOLD_QUERY_STANDARD_LIBRARY_H

#include "base/bytes.h"

// `function` is demangled, and has no module.
bool standard_library_has(struct bytes function);

#endif
