#include "cli/command.h"

#include "base/huge_pages.h"
#include "cli/terminal.h"

struct symfold_error *invocation_load_view(struct invocation *invocation, unsigned flags,
					   struct loaded_view *out)
{
	huge_pages_prepare_heap();
	TRY(pipeline_load(&invocation->pipeline, &invocation->operands, flags, &out->profile));
	TRY(pipeline_view(&invocation->pipeline, out->profile, &out->view));
	terminal_clear_progress();
	return NULL;
}

void loaded_view_deinit(struct loaded_view *loaded)
{
	view_destroy(loaded->view);
	profile_destroy(loaded->profile);
}
