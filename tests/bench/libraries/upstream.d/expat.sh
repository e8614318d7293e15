package=expat

library() {
  cmake_library "$src/expat" expat -DEXPAT_{BUILD_{TOOLS,EXAMPLES,TESTS,DOCS},SHARED_LIBS}=OFF
  archives=(build/libexpat.a)
  flags=(-I"$src/expat/lib" -Ibuild)
  counted=("$src"/expat/lib/*.[ch])
}

# Its CMakeLists.txt builds each of the two harnesses for six encodings.
shipped() {
  local file encoding
  for file in "$src"/expat/fuzz/*_fuzzer.c; do
    for encoding in UTF-16 UTF-8 ISO-8859-1 US-ASCII UTF-16BE UTF-16LE; do
      harness "$file" -DENCODING_FOR_FUZZING=$encoding
    done
  done
}
