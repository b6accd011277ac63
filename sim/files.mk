# The files of sim/, for Makefile.am.

program_sources += \
	sim/cli/cli.c \
	sim/cli/cli.h \
	sim/cli/export.c \
	sim/cli/flags.c \
	sim/cli/main.c \
	sim/cli/memory_summary.c \
	sim/cli/memory_summary.h \
	sim/cli/query.c

library_sources += \
	sim/analysis/load.c \
	sim/analysis/load.h \
	sim/api/embed.h \
	sim/api/orrery-plan.h \
	sim/api/orrery-types.h \
	sim/api/orrery.h \
	sim/api/probe.c \
	sim/api/probe.h \
	sim/core/queue.c \
	sim/core/queue.h \
	sim/core/runtime.c \
	sim/core/runtime.h \
	sim/replay/memory.c \
	sim/replay/memory.h \
	sim/replay/memory_pass.c \
	sim/replay/memory_pass.h

EXTRA_DIST += \
	sim/api/orrery.map \
	sim/api/orrery.pc.in \
	sim/cli/completion/orrery
