package=libexif
watched=('mnote_*_entry_get_value')
