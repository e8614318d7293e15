package=lcms2
parser=$(dirname "${BASH_SOURCE[0]}")/../../parsers/recipes/lcms2
seeds=("$parser"/seeds/*)

library() {
  flags=(-I"$src/include")
  counted=("$src"/src/*.[ch])
  plain_library "$src"/src/*.c
}

# The harness to compare with is the driver of the benchmark of parsers.
shipped() {
  harness "$parser/driver.c"
}
