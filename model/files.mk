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
	model/orrery-types.h \
	model/rows/batch.c \
	model/rows/batch.h \
	model/rows/cause.c \
	model/rows/cause.h \
	model/rows/cell.h \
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
	model/workload/order.c \
	model/workload/order.h \
	model/workload/recording.c \
	model/workload/recording.h \
	model/workload/segments.c \
	model/workload/workload.c \
	model/workload/workload.h

EXTRA_DIST += \
	model/base/embed.sh
