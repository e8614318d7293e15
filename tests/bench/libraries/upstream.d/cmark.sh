package=cmark

library() {
  cmake_library "$src" cmark_static -DCMARK_{TESTS,SHARED}=OFF
  archives=(build/src/libcmark.a)
  flags=(-I"$src/src" -Ibuild/src)
  counted=("$src"/src/*.[ch])
}

shipped() {
  harness "$src/test/cmark-fuzz.c"
}
