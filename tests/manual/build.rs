//! Turns each Rust block of the README and of `docs/` into a doc test.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

#[path = "src/pages.rs"]
mod pages;

fn main() -> io::Result<()> {
    let root = Path::new("../..");
    let mut pages = vec![root.join("README.md")];
    pages.extend(pages::under(&root.join("docs"))?);
    println!("cargo::rerun-if-changed=../../README.md\ncargo::rerun-if-changed=../../docs");

    let mut tests = String::new();
    for page in &pages {
        let path = page.strip_prefix(root).unwrap_or(page).with_extension("");
        let name = path.to_string_lossy().to_lowercase().replace(['-', '/', '\\'], "_");
        for (line, flags, code) in rust_blocks(&fs::read_to_string(page)?) {
            assert!(
                !flags.contains("ignore"),
                "{}:{line}: every example is compiled",
                page.display()
            );
            let test = format!("````{flags}\n{}\n````", in_scratch_folder(&code));
            _ = writeln!(tests, "#[doc = {test:?}]\nmod {name}_line_{line} {{}}");
        }
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("examples.rs"), tests)
}

/// The line, the info string and the code of each block that is marked as Rust.
fn rust_blocks(page: &str) -> Vec<(usize, &str, String)> {
    let (mut lines, mut blocks) = (page.lines().map(str::trim_start).zip(1..), Vec::new());
    while let Some((flags, line)) =
        lines.find_map(|(text, line)| Some((text.strip_prefix("```")?, line)))
    {
        assert!(
            !flags.is_empty(),
            "line {line}: a block names its language, so that no Rust is missed"
        );
        let code: Vec<&str> =
            lines.by_ref().map(|(text, _)| text).take_while(|text| *text != "```").collect();
        blocks.extend(flags.starts_with("rust").then(|| (line, flags, code.join("\n"))));
    }
    blocks
}

/// A whole program becomes the items of a block, whose `main` hides the one around it.
fn in_scratch_folder(code: &str) -> String {
    let enter = "let _folder = instr_manual_tests::enter_scratch_folder();";
    if !code.contains("fn main(") {
        return format!("{enter}\n{code}");
    }
    format!(
        "fn main() -> std::process::ExitCode {{\n{enter}\nstd::process::Termination::report({{\n{code}\nmain()\n}})\n}}"
    )
}
