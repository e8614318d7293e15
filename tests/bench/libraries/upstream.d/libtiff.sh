package=tiff
parser=$(dirname "${BASH_SOURCE[0]}")/../../parsers/recipes/libtiff
seeds=("$parser"/seeds/*)

library() {
  cmake_library "$src" tiff -Dtiff-{tools,tests,contrib,docs,install}=OFF \
    -D{cxx,zlib,libdeflate,pixarlog,jpeg,old-jpeg,jpeg12,jbig,lerc,lzma,zstd,webp}=OFF
  archives=(build/libtiff/libtiff.a)
  flags=(-I"$src/libtiff" -Ibuild/libtiff)
  counted=("$src"/libtiff/*.[ch])
}

# The harness to compare with is the driver of the benchmark of parsers.
shipped() {
  harness "$parser/driver.c"
}
