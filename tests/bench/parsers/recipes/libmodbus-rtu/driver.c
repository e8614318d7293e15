/* The server of libmodbus-tcp, with the frames of a serial line. */
#define NEW_SERVER() modbus_new_rtu("/dev/null", 19200, 'N', 8, 1) /* it never opens the device */
#include "../libmodbus-tcp/driver.c"
