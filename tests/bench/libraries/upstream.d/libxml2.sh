package=libxml2
parser=$(dirname "${BASH_SOURCE[0]}")/../../parsers/recipes/libxml2
seeds=("$parser"/seeds/*)

library() {
  cmake_library "$src" LibXml2 -DLIBXML2_WITH_{LZMA,PROGRAMS,PYTHON,TESTS,ZLIB}=OFF
  archives=(build/libxml2.a)
  flags=(-I"$src/include" -Ibuild)
  counted=("$src"/*.[ch])
}

# The harness to compare with is the driver of the benchmark of parsers.
shipped() {
  harness "$parser/driver.c"
}
