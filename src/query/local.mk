core_sources += \
	src/query/art_frames.c \
	src/query/art_frames.h \
	src/query/call_tree.c \
	src/query/call_tree.h \
	src/query/callers.c \
	src/query/callers.h \
	src/query/chart.c \
	src/query/chart.h \
	src/query/comparison.c \
	src/query/comparison.h \
	src/query/diff.c \
	src/query/diff.h \
	src/query/diff_facts.h \
	src/query/filter.c \
	src/query/filter.h \
	src/query/function_lookup.c \
	src/query/function_lookup.h \
	src/query/gate.c \
	src/query/gate.h \
	src/query/label_list.c \
	src/query/label_list.h \
	src/query/lanes.c \
	src/query/lanes.h \
	src/query/lineup/files.c \
	src/query/lineup/inlining.c \
	src/query/lineup/line_match.c \
	src/query/lineup/line_match.h \
	src/query/lineup/lines.c \
	src/query/lineup/merged.c \
	src/query/lineup/merged.h \
	src/query/lineup/pairing.c \
	src/query/lineup/pairing.h \
	src/query/lineup/renames.c \
	src/query/module_weights.c \
	src/query/module_weights.h \
	src/query/name_weights.c \
	src/query/name_weights.h \
	src/query/outline.c \
	src/query/outline.h \
	src/query/path_repeats.c \
	src/query/path_repeats.h \
	src/query/path_sort.c \
	src/query/path_sort.h \
	src/query/pattern.c \
	src/query/pattern.h \
	src/query/preset.c \
	src/query/preset.h \
	src/query/priorities.c \
	src/query/priorities.h \
	src/query/rules.c \
	src/query/rules.h \
	src/query/sample_counts.c \
	src/query/sample_counts.h \
	src/query/short_name.c \
	src/query/short_name.h \
	src/query/spelling.c \
	src/query/spelling.h \
	src/query/stable_name.c \
	src/query/stable_name.h \
	src/query/stack_list.c \
	src/query/stack_list.h \
	src/query/statistics.c \
	src/query/statistics.h \
	src/query/thread_log.c \
	src/query/thread_log.h \
	src/query/totals.c \
	src/query/totals.h \
	src/query/view.c \
	src/query/view.h \
	src/query/view_storage.c \
	src/query/view_storage.h \
	src/query/when.c \
	src/query/when.h

unit_tests += \
	tests/unit/path_sort_test \
	tests/unit/pattern_test \
	tests/unit/short_name_test \
	tests/unit/stable_name_test \
	tests/unit/statistics_test

fuzz_targets += \
	tests/fuzz/patterns
