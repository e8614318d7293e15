package=libyaml

library() {
  cmake_library "$src" yaml -DBUILD_TESTING=OFF
  archive=build/libyaml.a
  flags=(-I"$src/include")
  counted=("$src"/src/*.[ch])
}

shipped() {
  echo "upstream: libyaml ships no harness" >&2
  exit 2
}
