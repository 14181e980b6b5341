// A function's hot instructions for people, each under the line that it came from.
#ifndef SYMFOLD_WRITE_ANNOTATION_ASM_H
#define SYMFOLD_WRITE_ANNOTATION_ASM_H

#include "write/sheet.h"

// Writes those of the sheet's function, if it has any.
void annotation_asm_put(struct sheet *sheet);

#endif
