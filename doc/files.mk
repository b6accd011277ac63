# The files of doc/, for Makefile.am.

manual += \
	doc/architecture.md \
	doc/inputs.md \
	doc/memory.md \
	doc/model.md \
	doc/nsight.md \
	doc/queries.md \
	doc/report.md \
	doc/schema.md \
	doc/whatif.md

examples += \
	doc/examples/server

EXTRA_DIST += \
	doc/examples/server.sql \
	doc/orrery.1
