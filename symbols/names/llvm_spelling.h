// LLVM's demangler and libiberty spell a few parts of a C++ name differently.
#ifndef SYMFOLD_SYMBOLS_NAMES_LLVM_SPELLING_H
#define SYMFOLD_SYMBOLS_NAMES_LLVM_SPELLING_H

#include "base/buffer.h"

// Whether LLVM gives up on a C++ name, and so prints it as it is stored.
bool llvm_leaves_mangled(const char *mangled);
// Appends what libiberty has demangled, as LLVM 14 would have spelt it.
void llvm_spelling_append(struct buffer *out, struct bytes name);

#endif
