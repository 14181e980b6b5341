// PerfView's `module!function`, which patterns see and which folded text may hold.
#ifndef SYMFOLD_MODEL_QUALIFIED_NAME_H
#define SYMFOLD_MODEL_QUALIFIED_NAME_H

#include "base/bytes.h"

// What stands before the `!`, which is `?` for an unknown module. It is empty if the name has no
// module, or if the `!` is the function's own: C++ has `operator!=`, Ruby and Julia have `sort!`,
// and Rust has `call<fn() -> !>`.
static inline struct bytes qualified_name_module(struct bytes name)
{
	struct bytes module = bytes_head(name, bytes_find(name, '!'));
	struct bytes function = bytes_skip(name, module.size + 1);
	bool is_in_brackets =
		bytes_find(module, '<') < module.size && !bytes_ends_with(module, ">");
	bool is_module = function.size && function.data[0] != ' ' && !is_in_brackets &&
			 !bytes_ends_with(module, "operator");
	return is_module ? module : bytes_head(name, 0);
}

#endif
