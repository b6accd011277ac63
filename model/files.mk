# The files of model/, for Makefile.am.

library_sources += \
	model/allocator/caching.c \
	model/allocator/caching.h \
	model/allocator/heap.c \
	model/allocator/heap.h \
	model/allocator/settings.c \
	model/allocator/settings.h \
	model/base/assets.c \
	model/base/assets.h \
	model/base/base.c \
	model/base/base.h \
	model/base/names.c \
	model/base/names.h \
	model/base/sort.c \
	model/base/sort.h \
	model/base/text.c \
	model/base/text.h \
	model/base/text_match.c \
	model/base/text_number.c \
	model/batch/encoded.c \
	model/batch/encoded.h \
	model/batch/encoder.c \
	model/batch/encoder.h \
	model/batch/program.c \
	model/batch/program.h \
	model/batch/rules.c \
	model/batch/rules.h \
	model/cost/cost.c \
	model/cost/cost.h \
	model/cost/link.c \
	model/cost/link.h \
	model/cost/match.c \
	model/cost/match.h \
	model/cost/measured.c \
	model/cost/measured.h \
	model/device/description.c \
	model/device/description.h \
	model/device/faults.c \
	model/device/faults.h \
	model/device/handles.c \
	model/device/handles.h \
	model/device/problem.c \
	model/device/problem.h \
	model/device/words.c \
	model/device/words.h \
	model/memory/buffer.c \
	model/memory/buffer.h \
	model/memory/bytes.c \
	model/memory/bytes.h \
	model/memory/pool.c \
	model/memory/pool.h \
	model/memory/ranges.c \
	model/memory/ranges.h \
	model/memory/taint.c \
	model/memory/taint.h \
	model/memory/view.c \
	model/memory/view.h \
	model/orrery-types.h \
	model/rows/batch.c \
	model/rows/batch.h \
	model/rows/cause.c \
	model/rows/cause.h \
	model/rows/cell.h \
	model/rows/diagnostic.c \
	model/rows/diagnostic.h \
	model/rows/digest.c \
	model/rows/digest.h \
	model/rows/host.c \
	model/rows/host.h \
	model/rows/memory.c \
	model/rows/memory.h \
	model/rows/rows.h \
	model/rows/run.c \
	model/rows/run.h \
	model/rows/table.c \
	model/rows/table.h \
	model/rows/work.c \
	model/rows/work.h \
	model/workload/calls.c \
	model/workload/nesting.c \
	model/workload/nesting.h \
	model/workload/order.c \
	model/workload/order.h \
	model/workload/recording.c \
	model/workload/recording.h \
	model/workload/segments.c \
	model/workload/workload.c \
	model/workload/workload.h

assets += \
	model/device/builtin/a100-40.ini \
	model/device/builtin/a100.ini \
	model/device/builtin/b200.ini \
	model/device/builtin/h100.ini \
	model/device/builtin/h200.ini \
	model/device/builtin/l4.ini \
	model/device/builtin/mi250x.ini \
	model/device/builtin/mi300x.ini \
	model/device/builtin/rtx4090.ini \
	model/device/builtin/t4.ini \
	model/device/builtin/v100.ini

EXTRA_DIST += \
	model/base/embed.sh
