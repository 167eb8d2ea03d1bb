//! The slices that the linker fills, on the systems that `linkme` supports.
#![allow(unsafe_code, reason = "the link sections of linkme")]

use super::{LayoutInfo, Site, TypeInfo};

macro_rules! slices {
    ($($os:literal),*) => {
        /// Whether this system can be traced. On any other, no tracer ever records.
        pub(crate) const IS_SUPPORTED: bool = cfg!(any($(target_os = $os),*));

        #[cfg(any($(target_os = $os),*))]
        pub use linkme::distributed_slice;
        #[cfg(not(any($(target_os = $os),*)))]
        pub use instr_macros::__unregistered as distributed_slice;

        slices!(@each any($(target_os = $os),*);
            INSTR_TYPES: TypeInfo, INSTR_LAYOUTS: LayoutInfo, INSTR_SITES: Site);
    };
    (@each $supported:meta; $($name:ident: $entry:ident),*) => {$(
        #[cfg($supported)]
        instr_macros::__slice!($name $entry);
        #[cfg(not($supported))]
        #[allow(missing_docs)]
        pub static $name: [$entry; 0] = [];
    )*};
}

slices!(
    "android",
    "dragonfly",
    "freebsd",
    "fuchsia",
    "illumos",
    "ios",
    "linux",
    "macos",
    "netbsd",
    "openbsd",
    "tvos",
    "visionos",
    "watchos",
    "windows"
);
