//! Turns the return addresses of a real MPI's calls into functions, files and lines.

#[cfg(feature = "symbols")]
mod binary;
#[cfg(feature = "symbols")]
mod debug_info;

#[cfg(feature = "symbols")]
pub use binary::{Binary, Functions, Section};
use rustc_hash::FxHashMap;

use crate::model::CodeAddress;

/// A place in the source of a program.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Location {
    /// The function's name, or else the module and the offset.
    pub function: String,
    /// It is empty without debug information.
    pub file: String,
    pub line: u32,
}

impl Location {
    /// With line tables alone, an inlined Rust function has no path, so its file must tell.
    fn is_in_binding(&self) -> bool {
        is_binding(&self.function)
            || self.file.starts_with("/rustc/")
            || self.file.contains("/mpi-0.")
    }

    fn unnamed(address: &CodeAddress) -> Self {
        let module = address.module.file_name().unwrap_or_default().to_string_lossy();
        Self { function: format!("{module}+{:#x}", address.offset), ..Self::default() }
    }
}

/// Whether a function only leads from the program to MPI: it belongs to a language binding, to
/// another tool, or to a standard library.
pub fn is_binding(function: &str) -> bool {
    const STARTS: [&str; 8] =
        ["MPI_", "PMPI_", "MPI::", "boost::mpi::", "instr_mpi::", "core::", "std::", "alloc::"];
    /// The modules of rsmpi. A program's own crate may be named `mpi` too.
    const RSMPI: [&str; 6] = [
        "point_to_point",
        "collective",
        "request",
        "topology",
        "environment",
        "with_uninitialized",
    ];
    let is_rsmpi = |path: &str| {
        path.strip_prefix("mpi::").is_some_and(|rest| RSMPI.iter().any(|it| rest.starts_with(it)))
    };
    let name = function.trim_start_matches(['<', '&']);
    STARTS.iter().any(|start| name.starts_with(start))
        || is_rsmpi(name)
        || name.split_once(" as ").is_some_and(|(_, implemented)| is_rsmpi(implemented))
}

/// Resolves the addresses of all ranks of a run, each once.
#[derive(Default)]
pub(crate) struct Resolver {
    #[cfg(feature = "symbols")]
    modules: debug_info::Modules,
    /// The functions that are active at each address, the innermost inlined one first.
    frames: FxHashMap<CodeAddress, Vec<Location>>,
}

impl Resolver {
    /// The place of a call whose stack has these `addresses`, innermost first. It is that of the
    /// program's function number `depth`, counted from the call, and is named by the path from there.
    pub fn resolve(&mut self, addresses: &[CodeAddress], depth: usize) -> Location {
        let frames: Vec<_> = addresses.iter().flat_map(|it| self.frames_at(it)).collect();
        let own = frames.iter().position(|frame| !frame.is_in_binding()).unwrap_or(0);
        let path = &frames[own..frames.len().min(own + depth)];
        let names: Vec<&str> = path.iter().rev().map(|frame| &*frame.function).collect();
        Location { function: names.join(" > "), ..path.last().cloned().unwrap_or_default() }
    }

    fn frames_at(&mut self, address: &CodeAddress) -> Vec<Location> {
        let look_up = || {
            #[cfg(feature = "symbols")]
            if let Some(found) = self.modules.frames_at(address) {
                return found;
            }
            vec![Location::unnamed(address)]
        };
        self.frames.entry(address.clone()).or_insert_with(look_up).clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bindings_are_told_from_the_programs_functions() {
        for binding in [
            "MPI_Send",
            "mpi::point_to_point::Destination::send",
            "<mpi::environment::Universe as core::ops::drop::Drop>::drop",
            "<T as mpi::collective::CommunicatorCollectives>::barrier",
            "core::ptr::drop_in_place<mpi::environment::Universe>",
        ] {
            assert!(is_binding(binding), "{binding}");
        }
        for own in
            ["main", "mpi_solve", "mpi::solver::step", "<app::Halo as core::ops::Drop>::drop"]
        {
            assert!(!is_binding(own), "{own}");
        }
    }
}
