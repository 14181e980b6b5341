// Why an unwound stack ends before its thread's entry point.
#ifndef SYMFOLD_UNWIND_TRUNCATION_H
#define SYMFOLD_UNWIND_TRUNCATION_H

// Recordings hold these numbers (read/perf/unwound.h), so a new one goes at the end.
enum truncation {
	TRUNCATION_NONE,
	TRUNCATION_STACK_SIZE,
	TRUNCATION_NO_BINARY,
	TRUNCATION_NO_RULES,
	TRUNCATION_STACK_NOT_SAVED,
	TRUNCATION_BAD_FRAME,
	TRUNCATION_ARCHITECTURE,
	TRUNCATION_COUNT,
};

struct truncation_text {
	const char *key; // in JSON
	const char *meaning;
};

struct truncation_text truncation_text(enum truncation cause);

#endif
