Wants=aafl-database.service network-online.target
After=aafl-database.service network-online.target
StartLimitIntervalSec=0
