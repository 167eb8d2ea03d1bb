//! Programs and file systems that take the journal's file away from the tracer.

use std::fs::File;
use std::io::Write;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, IntoRawFd};

use crate::steps;

const DESCRIPTORS: std::ops::Range<i32> = 3..1000;

/// Closes all descriptors as a daemon does, twice, and has `own.txt` take all of their numbers.
pub fn close_descriptors() {
    // SAFETY: no Rust object of this program owns a descriptor, apart from the tracer under test.
    let close_all = || DESCRIPTORS.for_each(|number| _ = unsafe { libc::close(number) });
    steps(5);
    close_all();
    steps(40_000);
    close_all();
    let mut own = File::options().read(true).write(true).create_new(true).open("own.txt").unwrap();
    own.write_all(b"precious\n").unwrap();
    // SAFETY: as above.
    DESCRIPTORS.for_each(|number| _ = unsafe { libc::dup2(own.as_raw_fd(), number) });
    _ = own.into_raw_fd();
    steps(40_000);
    crate::TRACER.flush().unwrap();
    // SAFETY: the call only asks whether the number is open.
    assert!(DESCRIPTORS.into_iter().all(|it| unsafe { libc::fcntl(it, libc::F_GETFD) } >= 0));
}

/// Has the kernel answer each shared mapping as a FUSE file system with `direct_io` does.
pub fn refuse_shared_mappings() {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};

    let rule = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let flags = offset_of!(libc::seccomp_data, args) + 3 * size_of::<u64>();
    let mut rules = [
        rule(BPF_LD | BPF_W | BPF_ABS, offset_of!(libc::seccomp_data, nr) as u32, 0),
        rule(BPF_JMP | BPF_JEQ, libc::SYS_mmap as u32, 3),
        rule(BPF_LD | BPF_W | BPF_ABS, flags as u32, 0),
        rule(BPF_JMP | BPF_JSET, libc::MAP_SHARED as u32, 1),
        rule(BPF_RET, libc::SECCOMP_RET_ERRNO | libc::ENODEV as u32, 0),
        rule(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let filter = libc::sock_fprog { len: rules.len() as u16, filter: rules.as_mut_ptr() };
    // SAFETY: `filter` points to that many rules, which the kernel copies.
    unsafe {
        assert_eq!(libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        let mode = libc::SECCOMP_MODE_FILTER;
        assert_eq!(libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter), 0);
    }
}
