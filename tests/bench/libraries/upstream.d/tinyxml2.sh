package=tinyxml2

library() {
  flags=(-I"$src")
  counted=("$src"/tinyxml2.{cpp,h})
  plain_library "$src/tinyxml2.cpp"
}
