package=md4c

library() {
  flags=(-I"$src/src")
  counted=("$src"/src/*.[ch])
  plain_library "$src"/src/*.c
}

shipped() {
  harness "$src/test/fuzzers/fuzz-mdhtml.c"
}
