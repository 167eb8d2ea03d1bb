//! Names the targets for which the crate has assembly code.

use std::env;

fn main() {
    let target = |key| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_trampolines, wraps_dlsym)");
    if target("OS") == "linux" && ["x86_64", "aarch64"].contains(&&*target("ARCH")) {
        println!("cargo::rustc-cfg=has_trampolines");
        if target("ENV") == "gnu" && !target("FEATURE").contains("crt-static") {
            println!("cargo::rustc-cfg=wraps_dlsym");
        }
    }
}
