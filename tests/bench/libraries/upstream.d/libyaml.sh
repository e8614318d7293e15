package=libyaml

library() {
  cmake_library "$src" yaml -DBUILD_TESTING=OFF
  archives=(build/libyaml.a)
  flags=(-I"$src/include")
  counted=("$src"/src/*.[ch])
}
