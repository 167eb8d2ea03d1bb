//! Looks addresses up in the debug information and the symbols of their modules.

use std::path::{Path, PathBuf};

use addr2line::Loader;
use rustc_hash::FxHashMap;

use super::Location;
use super::binary::{Binary, Functions, demangle};
use crate::model::CodeAddress;

/// By path and build id. `None` is a module that is gone, or has been rebuilt since the run.
#[derive(Default)]
pub(super) struct Modules(FxHashMap<(PathBuf, Vec<u8>), Option<Module>>);

struct Module {
    functions: Functions,
    debug_info: Option<Loader>,
}

impl Module {
    fn open(path: &Path, build_id: &[u8]) -> Option<Self> {
        let candidates = separate_debug_file(build_id).into_iter().chain([path.into()]);
        let open = |path: PathBuf| {
            // A journal may name any path, and opening a pipe would block.
            let binary = Binary::open(Some(&*path).filter(|path| path.is_file())?)?;
            (binary.build_id() == build_id)
                .then(|| Self { functions: binary.functions(), debug_info: Loader::new(path).ok() })
        };
        candidates.into_iter().find_map(open)
    }

    /// The functions at `offset` that the debug information knows, the innermost inlined one first.
    fn inlined_frames(&self, offset: u64) -> Vec<Location> {
        let mut found = Vec::new();
        let mut frames = self.debug_info.as_ref().and_then(|info| info.find_frames(offset).ok());
        while let Some(frame) = frames.as_mut().and_then(|frames| frames.next().ok()?) {
            let name =
                frame.function.as_ref().and_then(|name| Some(demangle(&name.raw_name().ok()?)));
            let place = frame.location.and_then(|place| Some((place.file?.into(), place.line?)));
            let (file, line) = place.unwrap_or_default();
            found.push(Location { function: name.unwrap_or_default(), file, line });
        }
        found
    }
}

/// Where distributions install the debug information of their stripped files.
fn separate_debug_file(build_id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = build_id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("/usr/lib/debug/.build-id/{first:02x}/{rest}.debug").into())
}

impl Modules {
    /// The functions at `address`, the innermost inlined one first.
    pub fn frames_at(&mut self, address: &CodeAddress) -> Option<Vec<Location>> {
        let CodeAddress { module, build_id, offset } = address;
        let entry = self.0.entry((module.clone(), build_id.clone()));
        let module = entry.or_insert_with(|| Module::open(module, build_id)).as_ref()?;
        let mut frames = module.inlined_frames(*offset);
        if frames.is_empty() {
            frames.push(Location::default());
        }
        // Line tables alone give a function no name, or one without its path.
        let outermost = frames.last_mut()?;
        match module.functions.name_at(*offset) {
            Some(name) if outermost.function.is_empty() || name.contains("::") => {
                outermost.function = name
            }
            None if outermost.function.is_empty() => {
                outermost.function = Location::unnamed(address).function
            }
            _ => {}
        }
        Some(frames)
    }
}
