// Folded stacks: `root;...;leaf WEIGHT` on each line.
#ifndef SYMFOLD_READ_TEXT_FOLDED_H
#define SYMFOLD_READ_TEXT_FOLDED_H

#include "read/reader.h"

extern const struct reader folded_reader;

#endif
