core_sources += \
	src/model/address_space.c \
	src/model/address_space.h \
	src/model/event.h \
	src/model/evidence.c \
	src/model/evidence.h \
	src/model/event_type.c \
	src/model/event_type.h \
	src/model/identity.c \
	src/model/identity.h \
	src/model/il_address.h \
	src/model/labels.c \
	src/model/labels.h \
	src/model/module.c \
	src/model/module.h \
	src/model/process_table.c \
	src/model/process_table.h \
	src/model/qualified_name.h \
	src/model/runtime_event.h \
	src/model/saved_context.h \
	src/model/schedule_event.h \
	src/model/selection.c \
	src/model/selection.h \
	src/model/stack_table.h \
	src/model/thread_state.h \
	src/model/time_range.h \
	src/model/trace.c \
	src/model/trace.h
