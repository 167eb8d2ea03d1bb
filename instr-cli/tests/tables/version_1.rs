//! Tables of format 1, which every later release must open. See `version-1/README.md`.

use expect_test::expect;
use instr_tests::{Tool, assert_same_summary};
use serde_json::{Value, json};

use crate::in_package;

fn output_of(words: &str) -> String {
    let instr = Tool::new(env!("CARGO_BIN_EXE_instr")).args(words.split(' '));
    let output = instr.in_folder(in_package("tests/tables/version-1")).succeed();
    assert_eq!(output.stderr, "");
    output.stdout
}

#[test]
fn the_tables_of_events_give_their_rows() {
    expect![[r#"
        kind,container,path,type,value,start,end,duration,depth,to,to_path,key,Size,Note,Posted,Note_end
        container,rank-0,rank-0,MPI,,0,9,9,,,,,,,,
        container,rank-1,rank-1,MPI,,0,9,9,,,,,,,,
        state,rank-0,rank-0,STATE,solve,0,2,2,0,,,,100,first try,,converged
        variable,rank-0,rank-0,load,1.5,0,3,3,,,,,,,,
        state,rank-1,rank-1,MPI_STATE,MPI_Recv,0.500000000000,2.500000000000,2,0,,,,,,,
        event,rank-0,rank-0,Mark,checkpoint,1,1,0,,,,,,,,
        state,rank-0,rank-0,MPI_STATE,MPI_Send,2,2.250000000000,0.250000000000,0,,,,,,,
        link,rank-0,rank-0,MPI_LINK,PTP,2,2.500000000000,0.500000000000,,rank-1,rank-1,first,4096,,0.5,
        state,rank-1,rank-1,MPI_STATE,MPI_Test,2.500000000000,4,1.500000000000,0,,,,,,,
        variable,rank-0,rank-0,load,3.5,3,9,6,,,,,,,,
        event,rank-0,rank-0,Mark,checkpoint,3.000000000001,3.000000000001,0,,,,,,late,,
        state,rank-1,rank-1,MPI_STATE,MPI_Recv,4,9,5,0,,,,,,,
    "#]].assert_eq(&output_of("convert run.parquet -").replace(".000000000000", ""));
}

#[test]
fn the_other_tables_give_the_waits_the_sites_and_what_the_run_lacks() {
    let [expected, found]: [Value; 2] = ["run.trace", "run.parquet"]
        .map(|it| serde_json::from_str(&output_of(&format!("summary --json {it}"))).unwrap());
    assert_same_summary(&expected, &found);
    assert_eq!(found["repairs"], 0);
    let only_row = |table: &str, keys: [&str; 3]| {
        assert_eq!(found[table].as_array().unwrap().len(), 1, "{table}");
        json!(keys.map(|key| &found[table][0][key]))
    };
    // One wait of 1.5 s is inferred, one of 1 s is stated, and one of 5 s never ends.
    assert_eq!(only_row("waits", ["cause", "seconds", "inferred"]), json!(["rank-0", 7.5, true]));
    assert_eq!(only_row("sites", ["file", "line", "calls"]), json!(["ring.c", 42, 7]));
    assert_eq!(only_row("stuck", ["state", "peer", "tag"]), json!(["MPI_Recv", "rank-0", 7]));
    assert_eq!(found["omissions"][0]["sentence"], "Rank 1 never got through MPI_Finalize.");
}
