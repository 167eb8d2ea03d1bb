//! The call site of each traced function.

/// Registers a function's state, which behaves as one of `instr-core`'s operations. Gives its site.
macro_rules! site {
    ($name:ident as itself) => {
        $crate::site::site!($name as stringify!($name))
    };
    // It starts what the function `$like` would.
    ($name:ident like $like:ident as itself) => {
        $crate::site::site!($name as stringify!($like))
    };
    ($name:ident like $like:ident as $operation:tt) => {
        $crate::site::site!($name as $operation)
    };
    // Like a probe, it has no part in a replay, and its time is no work.
    ($name:ident as no_action) => {
        $crate::site::site!($name as "MPI_Probe")
    };
    ($name:ident as $operation:expr) => {
        $crate::site::site!(@ MpiState, stringify!($name), instr_macros::__mpi_color!($name), Some($operation))
    };
    // A state that is no MPI call.
    (state $name:literal, $color:expr) => {
        $crate::site::site!(@ NamedStates, $name, $color, None)
    };
    (@ $owner:ident, $name:expr, $color:expr, $operation:expr) => {{
        use instr_core::__private as core;

        #[core::distributed_slice(core::INSTR_SITES)]
        #[linkme(crate = core::linkme)]
        static SITE: core::Site = core::Site::new(
            // `instr-core` tells real calls from annotated ones by this prefix.
            concat!("instr_mpi::", $name),
            file!(),
            line!(),
            Some(core::NamedState {
                owner: <core::$owner as core::Described>::instr_info,
                name: $name,
                color: Some(core::Color($color)),
                operation: $operation,
            }),
        );
        &SITE
    }};
}
pub(crate) use site;
