//! Two hosts on one machine: network namespaces with a wire between them. They lie in a user
//! namespace, so making them doesn't take root.

use std::io::Read;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use instr_tests::{Scratch, Tool};

use super::support::{Bench, text, words};
use crate::harness::Mpi;

const NAMES: [&str; 2] = ["near", "far"];
const ADDRESSES: [&str; 2] = ["192.168.77.1", "192.168.77.2"];

/// By how many seconds the far host's clock is ahead.
pub const AHEAD: f64 = 1000.0;

/// What stands in for `rsh`. As after a real login, no variable comes along. The far host has its
/// own name, clock and disk; and a kernel that doesn't trust the CPU's counter, which both share.
const LOGIN: &str = r#"#!/bin/sh
set -e
while [ "${1#-}" != "$1" ]; do shift; done
shift
exec env -i PATH="$PATH" HOME=@HOME TMPDIR=@HOME ip netns exec far \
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
    /// Holds the namespaces until its input closes, so even a test that is killed leaves none.
    keeper: Child,
}

fn start_keeper() -> Child {
    // `ip netns` keeps its names in /run.
    let script = "mount -t tmpfs tmpfs /run && echo && exec cat";
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "--net", "sh", "-c", script]);
    let mut keeper = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let ready = keeper.stdout.take().unwrap().read_exact(&mut [0]);
    ready.expect("the tests of several hosts need user namespaces");
    keeper
}

impl Hosts {
    pub fn new(mpi: Mpi, folder: Folder) -> Self {
        let hosts = Self {
            bench: Bench::new(mpi),
            far_folder: Scratch::new(),
            far_home: Scratch::new(),
            keeper: start_keeper(),
        };
        hosts.connect();
        hosts.write_login(folder);
        hosts
    }

    /// The words that run `ip` in the keeper's namespaces.
    fn ip(&self, arguments: &str) -> Vec<String> {
        let keeper = self.keeper.id();
        let enter =
            format!("nsenter --target {keeper} --user --mount --net --preserve-credentials");
        format!("{enter} ip {arguments}").split(' ').map(String::from).collect()
    }

    fn connect(&self) {
        let ip = |arguments: &str| {
            let words = self.ip(arguments);
            Tool::new(&words[0]).args(&words[1..])
        };
        NAMES.iter().for_each(|host| _ = ip(&format!("netns add {host}")).succeed());
        ip("link add wire netns near type veth peer name wire netns far").succeed();
        for (host, address) in NAMES.iter().zip(ADDRESSES) {
            ip(&format!("-n {host} address add {address}/24 dev wire")).succeed();
            ip(&format!("-n {host} link set wire up")).succeed();
            ip(&format!("-n {host} link set lo up")).succeed();
        }
        // The kernel takes up to a second to notice, and MPICH passes over a wire that isn't up.
        let is_up =
            |host| ip(&format!("-n {host} link show wire")).succeed().stdout.contains("state UP");
        while !NAMES.iter().all(is_up) {
            thread::sleep(Duration::from_millis(20));
        }
    }

    fn write_login(&self, folder: Folder) {
        let disk = if folder == Folder::Shared { &self.bench.folder } else { &self.far_folder };
        let script = (LOGIN.replace("@AHEAD", &AHEAD.to_string()))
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
            Mpi::OpenMpi | Mpi::OpenMpi5 => format!(
                "--allow-run-as-root --bind-to none --mca pml ob1 --mca btl self,tcp \
                 --mca mpi_yield_when_idle 1 --mca plm_rsh_agent {login} --host {list}"
            ),
            _ => format!(
                "-genv UCX_TLS self,tcp -launcher rsh -launcher-exec {login} -iface wire -hosts {list}"
            ),
        };
        let mpirun = [self.bench.mpi.program("mpirun")].into_iter();
        mpirun.chain(flags.split(' ').map(String::from)).collect()
    }

    /// `command`, started on the near host.
    pub fn near(&self, command: Vec<String>) -> Vec<String> {
        // Entering a mount namespace loses the current folder.
        let in_folder = words(&["env", "--chdir", &text(self.bench.folder.path())]);
        [self.ip("netns exec near"), in_folder, command].concat()
    }
}

impl Drop for Hosts {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.keeper.wait();
    }
}
