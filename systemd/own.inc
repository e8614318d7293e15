StateDirectory=aafl/%i
StateDirectoryMode=0700
WorkingDirectory=%S/aafl/%i
Environment=XDG_CACHE_HOME=%S/aafl/%i/cache
