# For scripts/package, which lays the files out under %%{tree}.
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.gzdio

Name: ibmon
Version: %{ibmon_version}
Release: 1%{?dist}
Summary: InfiniBand fabric monitor
License: MIT OR Apache-2.0

%description
It walks the fabric, reads every port's counters, keeps totals that stay true
through resets, and names bad cables. Installing it starts nothing.

%install
mkdir -p %{buildroot}
cp -a %{tree}/. %{buildroot}

%post
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%preun
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then systemctl disable --now ibmon.service || :; fi

%files
%dir /etc/ibmon
%config(noreplace) /etc/ibmon/ibmon.toml
/usr/bin/ibmon
/usr/lib/systemd/system/ibmon.service
/usr/lib/systemd/system/ibmon-modules.service
/usr/share/bash-completion/completions/ibmon
%docdir /usr/share/doc/ibmon
/usr/share/doc/ibmon
/usr/share/fish/vendor_completions.d/ibmon.fish
/usr/share/ibmon
/usr/share/man/man1/ibmon.1*
/usr/share/zsh/site-functions/_ibmon
