# The files of doc/, for Makefile.am.

manual += \
	doc/inputs.md \
	doc/queries.md \
	doc/schema.md
