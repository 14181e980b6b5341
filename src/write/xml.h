// Untrusted text in XML.
#ifndef SYMFOLD_WRITE_XML_H
#define SYMFOLD_WRITE_XML_H

#include "base/output.h"

// For an element's content. Control bytes and invalid UTF-8 become U+FFFD.
void xml_write_text(struct output *output, struct bytes text);
// An output whose bytes reach `target` as an element's content. They must be clean
// UTF-8 but for line feeds. Finish it before writing to `target` again.
MUST_USE struct symfold_error *xml_open_content(struct output *target, struct output **out);

#endif
