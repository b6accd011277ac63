# The files of doc/, for Makefile.am.

manual += \
	doc/queries.md \
	doc/schema.md
