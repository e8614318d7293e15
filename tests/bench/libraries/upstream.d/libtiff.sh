package=tiff
parser=$(dirname "${BASH_SOURCE[0]}")/../../parsers/recipes/libtiff
seeds=("$parser"/seeds/*)

library() {
  cmake_library "$src" tiffxx -Dtiff-{tools,tests,contrib,docs,install}=OFF \
    -D{zlib,libdeflate,pixarlog,jpeg,old-jpeg,jpeg12,jbig,lerc,lzma,zstd,webp}=OFF
  archives=(build/libtiff/libtiff{,xx}.a)
  flags=(-I"$src/libtiff" -Ibuild/libtiff)
  counted=("$src"/libtiff/*.{c,cxx,h})
}

# The harness to compare with is the driver of the benchmark of parsers.
shipped() {
  harness "$parser/driver.c"
}
