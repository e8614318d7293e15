package=libpcap
parser=$(dirname "${BASH_SOURCE[0]}")/../../parsers/recipes/libpcap
seeds=("$parser"/seeds/*)

# The driver's seed is a filter, a zero byte and a capture file. Every harness also gets these two parts apart.
library() {
  build_once sh -c '"$@" && make libpcap.a' sh \
    "$src/configure" --disable-{shared,dbus,rdma,bluetooth,netmap,usb} --without-libnl
  archives=(libpcap.a)
  flags=(-I"$src")
  counted=("$src" "$PWD")
  head -zn1 "${seeds[0]}" | tr -d '\0' >filter
  tail -zn+2 "${seeds[0]}" >capture
  seeds+=(filter capture)
}

# The harness to compare with is the driver of the benchmark of parsers.
shipped() {
  harness "$parser/driver.c"
}
