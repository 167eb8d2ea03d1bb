//! Traces in all their layouts, wherever they are and however they were saved.

use std::fs;

use instr_tests::Tool;

use crate::{ACTIONS, Desk, PLATFORM};

#[test]
fn every_layout_gives_the_time_that_smpirun_gives() {
    let desk = Desk::new();
    desk.record("runs/each.ti", false);
    desk.record("runs/one.ti", true);
    let (first, second) = ACTIONS.split_at(ACTIONS.find("1 init").unwrap());
    desk.write("a.txt", first);
    desk.write("b.txt", second);
    desk.write("runs/from-here.ti", "a.txt\nb.txt\n");
    desk.write("reversed.ti", "b.txt\na.txt\n");
    desk.write("repeated.ti", "app.txt\napp.txt\n");
    desk.write("absolute.ti", desk.scratch.join("app.txt").to_str().unwrap());
    std::os::unix::fs::symlink("runs/each.ti", desk.scratch.join("latest.ti")).unwrap();
    let reference = desk.reference();
    assert!(reference > 1.008);
    for trace in "app.txt runs/each.ti runs/one.ti runs/from-here.ti reversed.ti repeated.ti \
                  absolute.ti latest.ti"
        .split(' ')
    {
        assert_eq!(desk.seconds(&[trace]), reference, "{trace}");
    }
}

#[test]
fn simgrids_own_trace_replays_after_its_folder_has_moved() {
    let desk = Desk::new();
    desk.write("out/platform.xml", PLATFORM);
    desk.write(
        "app.c",
        "#include <mpi.h>\n\
         int main(int argc, char **argv) {\n\
           static double values[50000];\n\
           MPI_Init(&argc, &argv);\n\
           MPI_Bcast(values, 50000, MPI_DOUBLE, 1, MPI_COMM_WORLD);\n\
           return MPI_Finalize();\n\
         }\n",
    );
    let run = |tool, arguments: &str| {
        Tool::new(tool).args(arguments.split(' ')).in_folder(desk.scratch.path()).succeed()
    };
    run("smpicc", "-Wall -Wextra -Werror app.c -o app");
    let native = run(
        "smpirun",
        "-np 3 -platform out/platform.xml -trace-ti -trace-file out/app.ti \
         --cfg=smpi/simulate-computation:no --cfg=smpi/display-timing:yes \
         --log=root.fmt:%.9r%e%m%n ./app",
    );
    assert!(desk.scratch.read("out/app.ti").starts_with("out/app.ti_files/"));
    fs::rename(desk.scratch.join("out"), desk.scratch.join("moved")).unwrap();
    let predicted = desk.json(&["moved/app.ti", "--cfg=smpi/coll-selector:default"]);
    assert_eq!(predicted["ranks"], 3);
    assert_eq!(
        predicted["predictions"][0]["seconds"],
        instr_tests::Replay::judge(&native).unwrap()
    );
}

#[test]
fn paths_stay_text() {
    let desk = Desk::new();
    let reference = desk.reference();
    for name in ["2 big runs, é", "#1", "-np", "$(touch x); `touch y` *'\"\\"] {
        let [trace, platform, hosts] =
            ["ti", "xml", "hosts"].map(|end| format!("{name}/{name}.{end}"));
        desk.record(&trace, false);
        desk.write(&platform, PLATFORM);
        desk.write(&hosts, "node2\nnode3\n");
        let [platform, hosts] = [format!("--platform={platform}"), format!("--hostfile={hosts}")];
        assert_eq!(desk.seconds(&[&platform, &hosts, "--", &trace]), reference, "{name}");
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let desk = Desk::new();
    let reference = desk.reference();
    // Without `finalize`, the last line is one that counts.
    let actions = ACTIONS.replace("0 finalize\n", "").replace("1 finalize\n", "");
    let ways: [fn(&str) -> String; 6] = [
        |text| format!("\u{feff}{text}"),
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace(' ', "\t ").replace('\n', " \n\n "),
        |text| text.trim_end().into(),
        |text| format!("# a comment\n{}", text.replace("\n1 ", "\n01 ")),
    ];
    for saved in ways {
        desk.write("ranks.txt", &saved(&actions));
        desk.write("app.ti", &saved("ranks.txt\n"));
        desk.write("hosts", &saved("node0:1\nnode1\n"));
        desk.write("platform.xml", PLATFORM);
        let arguments = ["app.ti", "--platform", "platform.xml", "--hostfile", "hosts"];
        assert_eq!(desk.seconds(&arguments), reference, "{:?}", saved(&actions));
    }
}

#[test]
fn any_file_of_a_trace_may_be_gzipped() {
    let desk = Desk::new();
    desk.record("runs/app.ti", false);
    Tool::new("gzip").args(["-r", "runs", "app.txt"]).in_folder(desk.scratch.path()).succeed();
    let reference = desk.reference();
    assert_eq!(["app.txt.gz", "runs/app.ti.gz"].map(|it| desk.seconds(&[it])), [reference; 2]);
    let whole = fs::read(desk.scratch.join("app.txt.gz")).unwrap();
    fs::write(desk.scratch.join("cut.gz"), &whole[..whole.len() - 12]).unwrap();
    desk.assert_fails(&["cut.gz"], &["cannot read cut.gz"]);
}

#[test]
fn more_rank_files_than_descriptors_replay() {
    let desk = Desk::new();
    let mut index = String::new();
    for rank in 0..1100 {
        desk.write(&format!("ranks/{rank}"), &format!("{rank} init\n{rank} compute {rank}e9\n"));
        index += &format!("ranks/{rank}\n");
    }
    desk.write("app.ti", &index);
    let limited =
        ["-c", "ulimit -n 1024 && exec \"$0\" predict app.ti", env!("CARGO_BIN_EXE_instr")];
    let output = Tool::new("sh").args(limited).in_folder(desk.scratch.path()).succeed();
    assert!(output.stdout.starts_with("1099 s for 1,100 ranks"), "{}", output.stdout);
}

#[test]
fn a_replayer_of_the_users_own_takes_their_actions() {
    let desk = Desk::new();
    desk.write("save.txt", "0 init\n0 checkpoint 2000000 first\n1 init\n1 checkpoint 1 second\n");
    desk.assert_fails(&["save.txt"], &["save.txt, line 2", "`checkpoint`", "--replayer"]);
    desk.write(
        "replayer.cpp",
        include_str!("../../../tests/integration/tests/replay/replayer.cpp"),
    );
    let build = Tool::new("smpicxx").args(["-std=c++17", "replayer.cpp", "-o", "replayer"]);
    build.in_folder(desk.scratch.path()).succeed();
    fs::rename(desk.scratch.join("replayer"), desk.scratch.join("my, replayer")).unwrap();
    assert_eq!(desk.seconds(&["save.txt", "--replayer", "my, replayer"]), 2.0);
}
