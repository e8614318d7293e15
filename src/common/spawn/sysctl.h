/* The kernel's settings that can stand in aafl's way. */
#pragma once

/* "" if this kernel has no such setting. */
char *sysctl_value(const char *name);

/* What to do now that a user namespace was refused: the setting that is the likely cause, and its remedy. */
char *sysctl_namespace_remedy(void);

/* How many cores this process may run on. Older versions of GLib count all that the host has. */
int usable_cores(void);
