# For Fedora 42 or later, whose rpm makes the user from the sysusers file.
Name:           aafl
Version:        0.1.0
Release:        1%{?dist}
Summary:        Keep AFL++ campaigns gaining coverage, and write fuzz harnesses

# libVEX, which is linked statically, is GPL-2.0-or-later. So is libiberty's demangler.
License:        GPL-3.0-or-later AND GPL-2.0-or-later
# Made by "make dist".
Source0:        %{name}-%{version}.tar.gz

ExclusiveArch:  x86_64

BuildRequires:  binutils-devel
BuildRequires:  clang-devel
BuildRequires:  gcc
BuildRequires:  gcc-c++
BuildRequires:  llvm-devel
BuildRequires:  make
BuildRequires:  pkgconfig(capstone)
BuildRequires:  pkgconfig(glib-2.0) >= 2.72
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libcurl) >= 7.85
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libpq)
BuildRequires:  pkgconfig(libsystemd)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  pkgconfig(z3)
BuildRequires:  systemd-rpm-macros
BuildRequires:  valgrind-tools-devel
# For the tests.
BuildRequires:  american-fuzzy-lop
BuildRequires:  bubblewrap
BuildRequires:  clang
BuildRequires:  compiler-rt
BuildRequires:  postgresql-server

Requires:       american-fuzzy-lop >= 4.04c
Requires:       binutils
Requires:       bubblewrap
Requires:       clang
Requires:       compiler-rt
Requires:       llvm
Requires:       make
Requires:       postgresql-server
Recommends:     american-fuzzy-lop-clang
Recommends:     autoconf automake bison cmake curl flex gcc-c++ gettext-devel git-core libtool meson pkgconf unzip xz
Suggests:       qemu-user

%description
When AFL++ stalls on a magic value, a checksum or an equation, aafl traces the
unmodified program, computes an input that passes the check, confirms it on
the real program, and puts it in the fuzzer's queue.

Given the source of a C or C++ library, it writes libFuzzer harnesses, vets
them, fuzzes them, and reports coverage and crashes.

Both run from the command line, or as a systemd service for each project.

%prep
%autosetup

%build
%configure --docdir=%{_pkgdocdir}
%make_build

%install
%make_install
install -d %{buildroot}%{_sysconfdir}/%{name}/arenas.d %{buildroot}%{_sharedstatedir}/%{name}
mv %{buildroot}%{_pkgdocdir}/aafl.conf %{buildroot}%{_sysconfdir}/%{name}/

%check
%make_build check

%post
%systemd_post aafl@.service aafl-solverd.service

%preun
# The macro stops no instance of a template.
if [ "$1" -eq 0 ] && [ -d /run/systemd/system ]; then
    systemctl stop 'aafl@*.service' || :
    systemctl stop 'aafl-*.service' || :
fi
%systemd_preun aafl@.service aafl-solverd.service

%postun
%systemd_postun_with_restart 'aafl@*.service' aafl-solverd.service aafl-database.service

%files
%license COPYING
%doc %{_pkgdocdir}
%dir %{_sysconfdir}/%{name}
%dir %{_sysconfdir}/%{name}/arenas.d
%config(noreplace) %{_sysconfdir}/%{name}/aafl.conf
%dir %{_sharedstatedir}/%{name}
%{_bindir}/aafl
%{_sbindir}/aafl-harnessd
%{_sbindir}/aafl-solverd
%{_sbindir}/aafl-stalld
%{_libexecdir}/%{name}/
%{_datadir}/%{name}/
%{bash_completions_dir}/aafl
%{_unitdir}/aafl*.service
%{_sysusersdir}/%{name}.conf
%{_tmpfilesdir}/%{name}.conf
%{_journalcatalogdir}/%{name}.catalog
%{_mandir}/man1/aafl.1*
%{_mandir}/man5/aafl*.5*
%{_mandir}/man8/aafl*.8*

%changelog
* Sat Dec 26 2026 aafl maintainers <maintainers@aafl.invalid> - 0.1.0-1
- First release
