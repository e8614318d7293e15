package=utf8proc

library() {
  flags=(-I"$src")
  counted=("$src/utf8proc.c")
  plain_library "${counted[@]}"
}

shipped() {
  harness "$src/test/fuzzer.c"
}
