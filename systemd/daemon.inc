Type=notify
User=aafl
ExecReload="@pkglibexecdir@/aafl-project" check %i
ExecReload=/bin/sh -c 'kill -HUP ${MAINPID}'
# afl-fuzz first runs its whole queue.
TimeoutStartSec=1h
WatchdogSec=5min
RestartSec=3
# A target that uses too much memory is a finding, not a failure of the service.
OOMPolicy=continue
# From /etc/credstore, where they exist.
LoadCredential=POSTGRES_DSN:aafl.POSTGRES_DSN
LoadCredential=LLM_API_KEY:aafl.LLM_API_KEY
LoadCredential=GEMINI_API_KEY:aafl.GEMINI_API_KEY
# Tracing, sanitizers and aafl's own sandboxes need what is allowed here; docs/security.md has the reasons.
ProtectHome=read-only
ProtectSystem=full
RemoveIPC=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
SystemCallFilter=@system-service @mount ptrace seccomp
