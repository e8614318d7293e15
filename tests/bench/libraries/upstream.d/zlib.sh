package=zlib
watched=(inflate)
