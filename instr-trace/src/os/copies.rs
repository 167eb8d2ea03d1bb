//! Finds the other copies of instr in this process: other versions, and those in shared libraries.
//!
//! Copies share no symbol, so each publishes its [`Status`] in an ELF note, where the others find
//! it. The note, the layout of `Status` and the numbers of [`Mode`] are the same in every release.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

pub use elf::{first_release_has_call_sites, first_release_is_recording, for_each_other};

/// What an annotated call does in one copy of instr.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum Mode {
    /// It does nothing.
    Idle = 0,
    /// It is recorded, since a tracer of this copy runs.
    Recording = 1,
    /// It checks once whether a tracer runs that it can't reach.
    Unchecked = 2,
}

/// What the copies of instr know of each other.
#[repr(C)]
pub struct Status {
    mode: AtomicU32,
    /// How often another copy has found that its calls are missing from this copy's traces.
    pub misses: AtomicU32,
}

/// The status of this copy.
pub static STATUS: Status =
    Status { mode: AtomicU32::new(Mode::Unchecked as u32), misses: AtomicU32::new(0) };

impl Status {
    /// The current mode.
    #[inline(always)]
    pub fn mode(&self) -> Mode {
        match self.mode.load(Relaxed) {
            0 => Mode::Idle,
            1 => Mode::Recording,
            _ => Mode::Unchecked,
        }
    }

    /// Changes the mode.
    pub fn set_mode(&self, mode: Mode) {
        self.mode.store(mode as u32, SeqCst);
    }

    /// Changes the mode if it is `from`, and returns whether it was.
    pub fn change_mode(&self, from: Mode, to: Mode) -> bool {
        self.mode.compare_exchange(from as u32, to as u32, SeqCst, SeqCst).is_ok()
    }
}

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
mod elf {
    use std::ffi::{c_int, c_void};
    use std::{fs, ptr, slice};

    use super::{STATUS, Status};

    /// A note's header and name: the sizes of its name and its contents, its type, and `instr`.
    const NOTE_START: [u32; 5] =
        [6, 4, 1, u32::from_ne_bytes(*b"inst"), u32::from_ne_bytes(*b"r\0\0\0")];

    /// The note is read-only, so it holds the distance to this, which needs no relocation at load.
    static PUBLISHED: &Status = &STATUS;

    std::arch::global_asm!(
        ".hidden {published}",
        ".pushsection .note.instr, \"a\", %note",
        ".balign 4",
        ".long 6, 4, 1",
        ".asciz \"instr\"",
        ".balign 4",
        ".long {published} - .",
        ".popsection",
        published = sym PUBLISHED,
    );

    /// Calls `visit` with the status of each other copy that is loaded. It allocates nothing.
    pub fn for_each_other(mut visit: impl FnMut(&Status)) {
        let mut visit: &mut dyn FnMut(&Status) = &mut visit;
        // SAFETY: `visit_object` gets the type of data that it expects, and only during this call.
        unsafe { libc::dl_iterate_phdr(Some(visit_object), (&raw mut visit).cast()) };
    }

    unsafe extern "C" fn visit_object(
        object: *mut libc::dl_phdr_info,
        _: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes an object that stays mapped during this call, and
        // `for_each_other` gave the data.
        let (base, segments, visit) = unsafe {
            let segments = slice::from_raw_parts((*object).dlpi_phdr, (*object).dlpi_phnum.into());
            ((*object).dlpi_addr, segments, &mut *visit.cast::<&mut dyn FnMut(&Status)>())
        };
        for segment in segments.iter().filter(|it| it.p_type == libc::PT_NOTE && it.p_align >= 4) {
            let start = ptr::with_exposed_provenance(base.wrapping_add(segment.p_vaddr) as usize);
            // SAFETY: a segment of notes is mapped, aligned as it says, and never written to.
            let words: &[u32] =
                unsafe { slice::from_raw_parts(start, segment.p_memsz as usize / 4) };
            for note in words.windows(6).filter(|note| note[..5] == NOTE_START) {
                let address = (&raw const note[5]).addr().wrapping_add_signed(note[5] as i32 as _);
                // SAFETY: the note gives the distance to the `PUBLISHED` of its copy.
                let status = unsafe { *ptr::with_exposed_provenance::<&Status>(address) };
                if !ptr::eq(status, &STATUS) {
                    visit(status);
                }
            }
        }
        0
    }

    /// Whether this binary has entries in a linker section of the first release, which has no note.
    macro_rules! has_entries {
        ($section:literal) => {{
            // The linker defines the bounds only of a section that exists.
            #[used]
            #[unsafe(link_section = $section)]
            static mut EMPTY: [u64; 0] = [];
            unsafe extern "Rust" {
                #[link_name = concat!("__start_", $section)]
                static START: [u64; 0];
                #[link_name = concat!("__stop_", $section)]
                static STOP: [u64; 0];
            }
            std::hint::black_box(&raw const START) != &raw const STOP
        }};
    }

    /// Whether this binary holds functions that are annotated with the first release.
    pub fn first_release_has_call_sites() -> bool {
        has_entries!("linkme_INSTR_SITES")
    }

    /// Whether this binary holds the first release, and the process has a journal open.
    pub fn first_release_is_recording() -> bool {
        let is_journal = |entry: fs::DirEntry| {
            fs::read_link(entry.path()).is_ok_and(|it| it.extension() == Some("journal".as_ref()))
        };
        has_entries!("linkme_INSTR_TYPES")
            && fs::read_dir("/proc/self/fd").into_iter().flatten().flatten().any(is_journal)
    }
}

/// Other systems don't find other copies.
#[cfg(not(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    not(miri)
)))]
mod elf {
    /// No other copy can be found on this system.
    pub fn for_each_other(_visit: impl FnMut(&super::Status)) {}

    /// It is unknown on this system.
    pub fn first_release_has_call_sites() -> bool {
        false
    }

    /// It is unknown on this system.
    pub fn first_release_is_recording() -> bool {
        false
    }
}
