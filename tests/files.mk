# The files of tests/, for Makefile.am.

test_sources += \
	tests/allocator/naive.c \
	tests/allocator/naive.h \
	tests/allocator/test_caching.c \
	tests/base/test_sort.c \
	tests/base/test_text.c \
	tests/cli/test_replay.c \
	tests/cli/test_walkthrough.c \
	tests/core/test_runtime.c \
	tests/ferrum/test_ferrum.c \
	tests/input/test_input.c \
	tests/json/test_json.c \
	tests/json/test_writer.c \
	tests/kineto/test_kineto.c \
	tests/library/kit.c \
	tests/library/kit.h \
	tests/library/test_abi.c \
	tests/library/test_batches.c \
	tests/library/test_buffers.c \
	tests/library/test_devices.c \
	tests/library/test_fences.c \
	tests/library/test_guide.c \
	tests/library/test_hazards.c \
	tests/library/test_kernels.c \
	tests/library/test_misuse.c \
	tests/library/test_model.c \
	tests/library/test_record.c \
	tests/library/test_views.c \
	tests/load/test_load.c \
	tests/nsight/test_nsight.c \
	tests/queries/test_command.c \
	tests/queries/test_named.c \
	tests/replay/test_causes.c \
	tests/replay/test_oddities.c \
	tests/replay/test_properties.c \
	tests/replay/test_ranks.c \
	tests/replay/test_steps.c \
	tests/replay/test_whatif.c \
	tests/replay/training.c \
	tests/replay/training.h \
	tests/report/test_report.c \
	tests/snapshot/literal.c \
	tests/snapshot/literal.h \
	tests/snapshot/test_pickle.c \
	tests/snapshot/test_snapshot.c \
	tests/store/small_run.c \
	tests/store/small_run.h \
	tests/store/test_crash.c \
	tests/store/test_format.c \
	tests/store/test_load.c \
	tests/store/test_packer.c \
	tests/store/test_store.c \
	tests/support/folder.c \
	tests/support/folder.h \
	tests/support/main.c \
	tests/support/program.c \
	tests/support/program.h \
	tests/support/random_workload.c \
	tests/support/random_workload.h \
	tests/support/recording.h \
	tests/support/run.c \
	tests/support/test.h \
	tests/table/test_printer.c

EXTRA_DIST += \
	tests/data/format-1-trace.db \
	tests/data/format-1-trace.json \
	tests/data/format-1-workload.db \
	tests/data/format-1-workload.jsonl \
	tests/install/run \
	tests/report/browser \
	tests/report/checks.js \
	tests/report/names.jsonl
