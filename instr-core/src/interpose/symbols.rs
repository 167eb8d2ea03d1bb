//! The assembly that `trace_waits!` expands to.

/// Defines each name as a jump to its wrapper, and has `$prepare` run before `main`.
#[doc(hidden)]
#[macro_export]
macro_rules! __define_wrappers {
    ($prepare:ident: $($name:ident)*) => {
        const _: () = {
            mod __instr_wrappers {
                ::core::arch::global_asm!(
                    ".pushsection .init_array,\"aw\"",
                    ".balign 8",
                    ".quad {}",
                    ".popsection",
                    sym $crate::__private::wrappers::$prepare,
                );
                $(::core::arch::global_asm!(
                    ::core::concat!(".ifndef ", ::core::stringify!($name)),
                    ".pushsection .text.instr_wrappers,\"ax\"",
                    ".balign 4",
                    ::core::concat!(".weak ", ::core::stringify!($name)),
                    ::core::concat!(".hidden ", ::core::stringify!($name)),
                    ::core::concat!(".type ", ::core::stringify!($name), ", %function"),
                    ::core::concat!(::core::stringify!($name), ":"),
                    $crate::__jump!(),
                    ".popsection",
                    ".endif",
                    sym $crate::__private::wrappers::$name,
                );)*
            }
        };
    };
}

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __jump {
    () => {
        "jmp {}"
    };
}

#[cfg(target_arch = "aarch64")]
#[doc(hidden)]
#[macro_export]
macro_rules! __jump {
    () => {
        "b {}"
    };
}
