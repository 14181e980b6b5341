#include "unwind/truncation.h"

struct truncation_text truncation_text(enum truncation cause)
{
	static const struct truncation_text texts[TRUNCATION_COUNT] = {
		[TRUNCATION_NONE] = {"complete", "reach the thread's entry point"},
		[TRUNCATION_STACK_SIZE] = {"stack_size",
					   "are deeper than the recorder's stack size"},
		[TRUNCATION_NO_BINARY] = {"no_binary",
					  "end in a module whose binary was not found"},
		[TRUNCATION_NO_RULES] =
			{"no_rules", "end in code with neither unwind rules nor frame pointers"},
		[TRUNCATION_STACK_NOT_SAVED] = {"stack_not_saved",
						"go on in memory that was not saved"},
		[TRUNCATION_BAD_FRAME] = {"bad_frame", "end where the rules lead to no caller"},
		[TRUNCATION_ARCHITECTURE] = {"architecture",
					     "are of an architecture that cannot be unwound"},
	};
	return texts[cause];
}
