# Expat: parses a document with namespaces and parameter entities.
package=expat

configure() {
  src=$src/expat with_cmake -DEXPAT_{BUILD_{TOOLS,EXAMPLES,TESTS,DOCS},SHARED_LIBS}=OFF
}

compile() {
  remake expat || return
  link=(-I"$src/expat/lib" libexpat.a)
}
