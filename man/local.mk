dist_man_MANS = man/aafl.1 man/aafl-arena.5 man/aafl.conf.5 man/aafl-harnessd.8 man/aafl-solverd.8 man/aafl-stalld.8
dist_man_MANS += man/aafl@.service.8

# The settings file is only a sample here: installing must not replace a host's own.
dist_doc_DATA = NEWS README.md etc/aafl.conf

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/internals'
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.png $(srcdir)/docs/*.svg '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/docs/internals/*.md '$(DESTDIR)$(docdir)/internals'

uninstall-local:
	cd $(srcdir)/docs && for page in *.md *.png *.svg internals/*.md; do rm -f '$(DESTDIR)$(docdir)'/"$$page"; done
