# libmodbus: a Modbus/TCP server.
package=libmodbus

configure() {
  cp -r "$src"/. . && autoreconf --install && ./configure --disable-{shared,tests} --without-documentation CFLAGS=
}

compile() {
  remake -C src || return
  link=(-Isrc src/.libs/libmodbus.a)
}

# Each function that modbus_reply() implements must get a reply that is no exception.
judge() {
  local missing
  mapfile -t missing < <(MODBUS_REPORT=1 replay "$@" | sort -u | comm -13 - <(printf '%s\n' {1..6} 15 16 17 22 23 | sort))
  echo "unanswered=${#missing[@]}"
  ((${#missing[@]} == 0)) || { echo "no good reply to the functions ${missing[*]}" >&2; return 1; }
}
