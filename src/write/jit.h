// The report of `jit`.
#ifndef SYMFOLD_WRITE_JIT_H
#define SYMFOLD_WRITE_JIT_H

#include "analysis/jit_totals.h"
#include "write/coverage.h"

#define JIT_TABLE_NAMES "summary|tiers|shares|slowest|methods|assemblies"
enum jit_table { JIT_SUMMARY, JIT_TIERS, JIT_SHARES, JIT_SLOWEST, JIT_METHODS, JIT_ASSEMBLIES };

struct jit_report_options {
	const char *match; // or NULL
	unsigned rows;	   // of the slowest methods and of examples; as for rows_to_show()
	enum jit_table csv_table;
};

// `matched` is used only if the options have a match.
void jit_write(const struct jit_analysis *jit, const struct jit_totals *all,
	       const struct jit_totals *matched, const struct jit_report_options *options,
	       struct monitor *monitor, struct report *report);

#endif
