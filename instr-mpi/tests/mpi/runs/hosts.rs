//! Two hosts on one machine: network namespaces with a wire between them. Making them takes root.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;
use std::{fs, thread};

use instr_tests::{Scratch, Tool};

use super::support::{Bench, text, words};
use crate::harness::Mpi;

const ADDRESSES: [&str; 2] = ["192.168.77.1", "192.168.77.2"];

/// By how many seconds the far host's clock is ahead.
pub const AHEAD: f64 = 1000.0;

/// What stands in for `rsh`. As after a real login, no variable comes along. The far host has its
/// own name, clock and disk; and a kernel that doesn't trust the CPU's counter, which both share.
const LOGIN: &str = r#"#!/bin/sh
set -e
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME=@HOME TMPDIR=@HOME ip netns exec @FAR \
  unshare --mount --uts --time --monotonic @AHEAD --fork sh -ec "
    hostname far
    mount --bind /dev/null /sys/devices/system/clocksource/clocksource0/current_clocksource
    mount --bind @DISK @FOLDER
    cd /
    $*"
"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    Shared,
    Separate,
}

/// Commands start on the near host, in the bench's folder.
pub struct Hosts {
    pub bench: Bench,
    /// What the far host has in place of that folder, unless it is shared.
    pub far_folder: Scratch,
    /// The far host's home and temporary folder.
    pub far_home: Scratch,
    namespaces: [String; 2],
}

fn ip(arguments: &str) -> Tool {
    Tool::new("ip").args(arguments.split(' '))
}

impl Hosts {
    pub fn new(mpi: Mpi, folder: Folder) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let (process, number) = (std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let hosts = Self {
            bench: Bench::new(mpi),
            far_folder: Scratch::new(),
            far_home: Scratch::new(),
            namespaces: ["near", "far"].map(|host| format!("instr-{process}-{number}-{host}")),
        };
        hosts.connect();
        hosts.write_login(folder);
        hosts
    }

    fn connect(&self) {
        let [near, far] = &self.namespaces;
        self.namespaces.iter().for_each(|host| _ = ip(&format!("netns add {host}")).succeed());
        ip(&format!("link add wire netns {near} type veth peer name wire netns {far}")).succeed();
        for (host, address) in self.namespaces.iter().zip(ADDRESSES) {
            ip(&format!("-n {host} address add {address}/24 dev wire")).succeed();
            ip(&format!("-n {host} link set wire up")).succeed();
            ip(&format!("-n {host} link set lo up")).succeed();
        }
        // The kernel takes up to a second to notice, and MPICH passes over a wire that isn't up.
        let is_up =
            |host| ip(&format!("-n {host} link show wire")).succeed().stdout.contains("state UP");
        while !self.namespaces.iter().all(is_up) {
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn write_login(&self, folder: Folder) {
        let disk = if folder == Folder::Shared { &self.bench.folder } else { &self.far_folder };
        let script = (LOGIN.replace("@FAR", &self.namespaces[1]))
            .replace("@AHEAD", &AHEAD.to_string())
            .replace("@HOME", &text(self.far_home.path()))
            .replace("@DISK", &text(disk.path()))
            .replace("@FOLDER", &text(self.bench.folder.path()));
        let draft = self.bench.aside.write("draft", &script);
        // A fork of this process may still hold the draft open, which would keep it from running.
        Tool::new("install").arg(&draft).arg(self.bench.aside.join("login")).succeed();
        fs::remove_file(draft).unwrap();
    }

    /// The words of `mpirun` up to `-n`, for the first ranks on the near host and the others on the
    /// far one.
    pub fn mpirun(&self, ranks: [usize; 2]) -> Vec<String> {
        let used = ADDRESSES.iter().zip(ranks).filter(|&(_, ranks)| ranks > 0);
        let list: Vec<_> = used.map(|(address, ranks)| format!("{address}:{ranks}")).collect();
        let (list, login) = (list.join(","), text(&self.bench.aside.join("login")));
        let flags = match self.bench.mpi {
            Mpi::OpenMpi => format!(
                "--allow-run-as-root --bind-to none --mca pml ob1 --mca btl self,tcp \
                 --mca mpi_yield_when_idle 1 --mca plm_rsh_agent {login} --host {list}"
            ),
            Mpi::Mpich => format!(
                "-genv UCX_TLS self,tcp -launcher rsh -launcher-exec {login} -iface wire -hosts {list}"
            ),
        };
        let mpirun = [self.bench.mpi.program("mpirun")].into_iter();
        mpirun.chain(flags.split(' ').map(String::from)).collect()
    }

    /// `command`, started on the near host.
    pub fn near(&self, command: Vec<String>) -> Vec<String> {
        [words(&["ip", "netns", "exec", &self.namespaces[0]]), command].concat()
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        self.namespaces.iter().for_each(|host| _ = ip(&format!("netns delete {host}")).run());
    }
}
