//! What a release of this crate promises, as `surface.txt` lists it. A later release may add lines,
//! but not remove or change one. After an addition, run with `UPDATE_EXPECT=1`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use expect_test::expect_file;
use instr_tests::{Scratch, Tool};
use serde_json::Value;

use crate::harness::{in_package, instr};

/// The text of all files under `folder`.
fn sources(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .map(|it| if it.is_dir() { sources(&it) } else { fs::read_to_string(it).unwrap() })
        .collect()
}

/// A Rust item is public only through a `pub` in the crate's root, or as an exported macro.
fn rust_items() -> Vec<String> {
    assert!(!sources(&in_package("src")).contains("macro_export"));
    let root = fs::read_to_string(in_package("src/lib.rs")).unwrap();
    root.lines().filter(|line| line.starts_with("pub ")).map(String::from).collect()
}

fn features_and_crate_types() -> [Vec<String>; 2] {
    let cargo = Tool::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]);
    let all: Value =
        serde_json::from_str(&cargo.in_folder(in_package("")).succeed().stdout).unwrap();
    let own =
        all["packages"].as_array().unwrap().iter().find(|it| it["name"] == "instr-mpi").unwrap();
    let features = own["features"].as_object().unwrap().keys().cloned().collect();
    [features, serde_json::from_value(own["targets"][0]["crate_types"].clone()).unwrap()]
}

/// The linker adds symbols that bound its sections, which are no functions.
fn functions() -> Vec<String> {
    let symbols = Tool::new("nm")
        .args(["--dynamic", "--defined-only"])
        .arg(crate::harness::library())
        .succeed();
    let names = symbols.stdout.lines().filter_map(|line| Some(line.split_once(" T ")?.1.into()));
    let (profiling, names): (Vec<String>, Vec<_>) =
        names.partition(|it: &String| it.starts_with("PMPI_"));
    let standard = names.iter().filter(|name| name.starts_with("MPI_"));
    assert!(standard.map(|name| format!("P{name}")).eq(profiling), "each has both names");
    names
}

/// Those that the code of the library names, and that of `instr-core` in it.
fn variables_read() -> Vec<String> {
    let code = ["src", "../instr-core/src"].map(|folder| sources(&in_package(folder))).concat();
    let is_ours = |text: &&str| {
        ["INSTR_", "OMPI_MCA_"].iter().any(|start| text.starts_with(start))
            && text.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    // Some built-in types have such names too.
    let lines = code.lines().filter(|line| !line.starts_with("#[instr("));
    lines.flat_map(|line| line.split('"')).filter(is_ours).map(String::from).collect()
}

fn variables_set_by_record() -> Vec<String> {
    let folder = Scratch::new();
    let record = Tool::new("env").arg("-i").arg(instr()).args(["record", "--library"]);
    let outputs = ["--paje", "a", "--ti", "b", "--perfetto", "c"];
    let record = record.arg(crate::harness::library()).args(outputs).args(["--", "/usr/bin/env"]);
    let environment = record.in_folder(folder.path()).run().stdout;
    environment.lines().filter_map(|line| Some(line.split_once('=')?.0.into())).collect()
}

#[test]
fn the_surface_is_that_listed() {
    let [features, crate_types] = features_and_crate_types();
    let lists = [
        ("Rust item", rust_items()),
        ("feature", features),
        ("crate type", crate_types),
        ("reads", variables_read()),
        ("instr record sets", variables_set_by_record()),
        ("function", functions()),
    ];
    let lines = lists.into_iter().flat_map(|(what, names)| {
        BTreeSet::from_iter(names).into_iter().map(move |name| format!("{what}: {name}\n"))
    });
    expect_file!["surface.txt"].assert_eq(&lines.collect::<String>());
}
