package=libonig

library() {
  cmake_library "$src" onig -DBUILD_TEST=OFF
  archives=(build/libonig.a)
  flags=(-I"$src/src")
  counted=("$src"/src/*.[ch])
}

shipped() {
  local file
  for file in "$src"/harnesses/{base.c,deluxe.c,regset.c,libfuzzer-onig.cpp}; do harness "$file"; done
}
