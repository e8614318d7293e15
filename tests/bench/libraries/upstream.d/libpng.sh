package=libpng1.6
