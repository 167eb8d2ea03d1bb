//! `docs/contributing/architecture.md` says that dependencies point one way, and names every step.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const CRATES: [&str; 5] = ["instr-macros", "instr-trace", "instr-core", "instr-mpi", "instr-cli"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn name_of(module: &Path) -> String {
    module.file_stem().unwrap().to_str().unwrap().into()
}

/// The Rust code of a file or folder, without comments and tests.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return entries(path).map(|inner| code(&inner)).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") || name_of(path) == "tests" {
        return String::new();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines.filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, " "]).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|it| !it.is_empty())
}

/// For each module at the top of a crate, the others that it uses.
fn dependencies(source: &Path) -> BTreeMap<String, BTreeSet<String>> {
    let modules: Vec<_> = entries(source).filter(|path| name_of(path) != "lib").collect();
    let mut homes: BTreeMap<_, _> = modules.iter().map(|it| (name_of(it), name_of(it))).collect();
    for export in code(&source.join("lib.rs")).split("pub use ").skip(1) {
        let path: Vec<_> = words(export.split(';').next().unwrap()).collect();
        if let Some(home) = homes.get(path[0]).cloned() {
            homes.extend(path[1..].iter().map(|&item| (item.into(), home.clone())));
        }
    }
    let used_by = |module: &PathBuf| {
        let (code, own) = (code(module), name_of(module));
        let names = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
            Some(group) => words(group.split('}').next().unwrap()).collect(),
            None => Vec::from_iter(words(rest).next()),
        });
        let used = names.filter_map(|name| homes.get(name)).filter(|&home| *home != own);
        let used = used.cloned().collect();
        (own, used)
    };
    modules.iter().map(used_by).collect()
}

#[test]
fn no_modules_depend_on_each_other() {
    for name in CRATES {
        let mut left = dependencies(&root().join(name).join("src"));
        assert!(left.values().any(|used| !used.is_empty()), "{name} shows no dependency");
        while let Some(base) = left.iter().find(|(_, used)| used.is_empty()).map(|it| it.0.clone())
        {
            left.remove(&base);
            left.values_mut().for_each(|used| _ = used.remove(&base));
        }
        assert!(left.is_empty(), "{name} has a cycle among {left:#?}");
    }
}

#[test]
fn the_page_names_every_folder() {
    let page = fs::read_to_string(root().join("docs/contributing/architecture.md")).unwrap();
    for name in CRATES {
        for folder in entries(&root().join(name).join("src")).filter(|path| path.is_dir()) {
            assert!(page.contains(&format!("`{}`", name_of(&folder))), "{name}: {folder:?}");
        }
    }
}
