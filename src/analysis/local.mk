core_sources += \
	src/analysis/analysis.h \
	src/analysis/derived.c \
	src/analysis/derived.h
core_sources += \
	src/analysis/event_list.c \
	src/analysis/event_list.h \
	src/analysis/summary.c \
	src/analysis/summary.h
core_sources += src/analysis/alloc.c
core_sources += src/analysis/alloc.h
core_sources += src/analysis/code_shares.c
core_sources += src/analysis/code_shares.h
core_sources += src/analysis/compile_log.c
core_sources += src/analysis/compile_log.h
core_sources += src/analysis/coverage.c
core_sources += src/analysis/coverage.h
core_sources += src/analysis/gc.c
core_sources += src/analysis/gc.h
core_sources += src/analysis/heap.c
core_sources += src/analysis/heap.h
core_sources += src/analysis/heap_graph.c
core_sources += src/analysis/heap_graph.h
core_sources += src/analysis/heap_samples.c
core_sources += src/analysis/heap_samples.h
core_sources += src/analysis/heap_snapshot.c
core_sources += src/analysis/heap_snapshot.h
core_sources += src/analysis/jit.c
core_sources += src/analysis/jit.h
core_sources += src/analysis/jit_totals.c
core_sources += src/analysis/jit_totals.h
core_sources += src/analysis/spanning_tree.c
core_sources += src/analysis/spanning_tree.h
core_sources += src/analysis/tally.c
core_sources += src/analysis/tally.h
core_sources += src/analysis/commit.c
core_sources += src/analysis/commit.h
core_sources += src/analysis/cpu_estimate.c
core_sources += src/analysis/cpu_estimate.h
core_sources += src/analysis/cpu_use.c
core_sources += src/analysis/cpu_use.h
core_sources += src/analysis/delays.c
core_sources += src/analysis/delays.h
core_sources += src/analysis/hyperthreading.c
core_sources += src/analysis/hyperthreading.h
core_sources += src/analysis/memory_sets.c
core_sources += src/analysis/memory_sets.h
core_sources += src/analysis/memory_use.c
core_sources += src/analysis/memory_use.h
core_sources += src/analysis/off_cpu.c
core_sources += src/analysis/off_cpu.h
core_sources += src/analysis/schedule.c
core_sources += src/analysis/schedule.h
core_sources += src/analysis/system_scope.c
core_sources += src/analysis/system_scope.h
core_sources += src/analysis/thread_times.c
core_sources += src/analysis/thread_times.h
