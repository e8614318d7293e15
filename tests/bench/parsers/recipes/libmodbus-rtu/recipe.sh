# libmodbus: a Modbus RTU server, whose frames end in a CRC.
# shellcheck source=/dev/null
. "$recipe/../libmodbus-tcp/recipe.sh"
