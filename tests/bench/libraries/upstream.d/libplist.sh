package=libplist

library() {
  # shellcheck disable=SC2016
  build_once sh -c 'cp -r "$0" tree && cd tree && ./autogen.sh --without-cython --disable-shared && make -C libcnary && make -C src' "$src"
  archives=(tree/src/.libs/libplist{,++}-2.0.a)
  flags=(-Itree/include)
  counted=("$PWD"/tree/{src,libcnary})
}

shipped() {
  local file
  for file in "$src"/fuzz/*_fuzzer.cc; do harness "$file"; done
}
