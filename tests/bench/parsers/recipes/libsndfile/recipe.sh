# libsndfile with its built-in formats: opens a sound in memory and reads its first frames.
package=libsndfile

configure() {
  with_cmake -DBUILD_{PROGRAMS,EXAMPLES,TESTING,REGTEST}=OFF -DENABLE_{EXTERNAL_LIBS,MPEG,CPACK}=OFF
}

compile() {
  remake sndfile || return
  link=(-I"$src/include" -Iinclude libsndfile.a)
}
