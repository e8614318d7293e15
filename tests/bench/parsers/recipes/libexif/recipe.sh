# libexif: loads Exif data, formats each entry and maker's note, and saves it again.
package=libexif

# The source comes without a configure script, and needs little of what that would find.
configure() {
  mkdir libexif
  echo '#include <stdint.h>' >libexif/_stdint.h
  echo '#define GETTEXT_PACKAGE "libexif"' >config.h
}

compile() {
  "$CC" -c -I. -I"$src" "$src"/libexif/*.c "$src"/libexif/*/*.c || return
  link=(-I. -I"$src" ./*.o)
}
