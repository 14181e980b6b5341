// Makes each object of a heap a sample: its size, under the types that own it.
#ifndef SYMFOLD_ANALYSIS_HEAP_SAMPLES_H
#define SYMFOLD_ANALYSIS_HEAP_SAMPLES_H

#include "analysis/derived.h"
#include "analysis/heap_snapshot.h"

// Afterwards the snapshot is only fit to be freed.
MUST_USE struct symfold_error *heap_samples_emit(struct heap_snapshot *snapshot,
						 struct map *label_of_type,
						 const struct derivation_setup *setup);

#endif
