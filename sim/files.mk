# The files of sim/, for Makefile.am.

program_sources += \
	sim/cli/cli.c \
	sim/cli/cli.h \
	sim/cli/export.c \
	sim/cli/flags.c \
	sim/cli/main.c \
	sim/cli/memory_summary.c \
	sim/cli/memory_summary.h \
	sim/cli/query.c \
	sim/cli/replay.c \
	sim/cli/report.c \
	sim/cli/source.c \
	sim/cli/source.h \
	sim/cli/summary.c \
	sim/cli/summary.h \
	sim/cli/summary_json.c \
	sim/cli/whatif.c \
	sim/cli/whatif.h

library_sources += \
	sim/analysis/advise.h \
	sim/analysis/load.c \
	sim/analysis/load.h \
	sim/analysis/overview.c \
	sim/analysis/overview.h \
	sim/api/embed.h \
	sim/api/orrery-plan.h \
	sim/api/orrery-types.h \
	sim/api/orrery.h \
	sim/api/probe.c \
	sim/api/probe.h \
	sim/api/script/command_ops.c \
	sim/api/script/device_ops.c \
	sim/api/script/fault_ops.c \
	sim/api/script/field.c \
	sim/api/script/field.h \
	sim/api/script/memory_ops.c \
	sim/api/script/op.c \
	sim/api/script/op.h \
	sim/api/script/ops.c \
	sim/api/script/reader.c \
	sim/api/script/reader.h \
	sim/api/script/record_ops.c \
	sim/api/script/script.c \
	sim/api/script/script.h \
	sim/api/script/stream_ops.c \
	sim/api/script/things.h \
	sim/api/script/transfer_ops.c \
	sim/api/script/view_ops.c \
	sim/core/queue.c \
	sim/core/queue.h \
	sim/core/runtime.c \
	sim/core/runtime.h \
	sim/replay/clock.c \
	sim/replay/clock.h \
	sim/replay/cover.c \
	sim/replay/cover.h \
	sim/replay/infer/events.c \
	sim/replay/infer/evidence.c \
	sim/replay/infer/fit.c \
	sim/replay/infer/infer.c \
	sim/replay/infer/infer.h \
	sim/replay/infer/layout.c \
	sim/replay/infer/order.c \
	sim/replay/infer/queue.c \
	sim/replay/infer/ranks.c \
	sim/replay/infer/rules.h \
	sim/replay/infer/syncs.c \
	sim/replay/infer/threads.c \
	sim/replay/memory.c \
	sim/replay/memory.h \
	sim/replay/memory_pass.c \
	sim/replay/memory_pass.h \
	sim/replay/network.c \
	sim/replay/network.h \
	sim/replay/pace.c \
	sim/replay/pace.h \
	sim/replay/path.c \
	sim/replay/path.h \
	sim/replay/publish.c \
	sim/replay/replay.c \
	sim/replay/replay.h \
	sim/replay/result.c \
	sim/replay/result.h \
	sim/replay/select.c \
	sim/replay/select.h \
	sim/replay/steps.c \
	sim/replay/steps.h \
	sim/replay/timeline.c \
	sim/replay/timeline.h \
	sim/replay/whatif/apply.c \
	sim/replay/whatif/capture.c \
	sim/replay/whatif/changes.h \
	sim/replay/whatif/pinned.c \
	sim/replay/whatif/scenario.c \
	sim/replay/whatif/scenario.h \
	sim/replay/whatif/timings.h

EXTRA_DIST += \
	sim/api/orrery.map \
	sim/api/orrery.pc.in \
	sim/cli/completion/orrery
