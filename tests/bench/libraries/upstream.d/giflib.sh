package=giflib
watched=(dgif_lib.c)
