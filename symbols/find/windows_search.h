// Where PDBs and PE images lie: in the trace's zip, beside the trace, and under sysroots.
#ifndef SYMFOLD_SYMBOLS_FIND_WINDOWS_SEARCH_H
#define SYMFOLD_SYMBOLS_FIND_WINDOWS_SEARCH_H

#include "symbols/find/search.h"

// Tells whether a file is what is sought.
typedef bool file_attempt(struct search *search, const struct symbol_file *file);

// Whether a name from a trace or a file can be joined to a directory without leaving it.
bool windows_search_is_plain_name(const char *name);
// Tries the files of that name in all those places, until one is what is sought.
bool windows_search_places(struct search *search, const char *name, file_attempt *try);
void windows_search_pdb(struct search *search);
void windows_search_image(struct search *search);
// Opens a member of the trace's zip, as search_open() does a path.
bool windows_search_open_member(struct search *search, size_t member, struct symbol_file *out);
// Without a PDB's identity, tells which build ran: by the user's word now, or at an earlier fetch.
// An image without a timestamp, as Go writes them, has no other evidence.
void windows_search_choose_build(struct search *search);
// If only the image's identity was known, turns to the PDB that the image names.
void windows_search_adopt_pdb(struct search *search);

#endif
