# It starts bubblewrap, which cannot mount /proc once a ProtectKernel* option has covered a part of it.
PrivateTmp=yes
PrivateUsers=yes
RestrictNamespaces=user mnt pid net ipc
SystemCallArchitectures=native
