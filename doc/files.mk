# The files of doc/, for Makefile.am.

manual += \
	doc/inputs.md \
	doc/memory.md \
	doc/model.md \
	doc/nsight.md \
	doc/queries.md \
	doc/report.md \
	doc/schema.md \
	doc/whatif.md

EXTRA_DIST += \
	doc/orrery.1
