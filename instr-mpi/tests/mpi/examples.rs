//! The examples, as the manual runs them.

use instr_tests::{Scratch, Tool, draw_with_vite};

use crate::harness::{Mpi, Run, built_for_mpich, in_package, instr};
use crate::rows::{arrows, names};

#[allow(dead_code)]
#[path = "../../examples/heat.rs"]
mod heat;

/// Checks 5 steps on a side of 30, by three ranks.
fn check_heat(run: &Run) {
    run.assert_sound();
    assert!(run.output.stdout.contains("residual 34.326415 "), "{}", run.output.stdout);
    let paje = run.paje();
    let pairs = [(0, 1), (1, 0), (1, 2), (2, 1)];
    assert_eq!(arrows(&paje), pairs.map(|(from, to)| [(from, to, 240); 5]).concat());
    let step =
        ["exchange", "MPI_Irecv", "MPI_Isend", "MPI_Waitall", "relax", "residual", "MPI_Allreduce"];
    let all = [&["MPI_Init_thread", "set_up"][..], &step.repeat(5), &["MPI_Finalize"]].concat();
    assert_eq!(names(&paje, "rank-2"), all);
}

#[test]
fn heat_has_its_phases_on_its_ranks() {
    let Some(run) = Run::linked_in(3, || heat::solve(30, 5)) else { return };
    check_heat(&run);
    draw_with_vite(run.folder.join("run.trace"));
}

#[test]
#[ignore = "it builds all anew; scripts/check-mpis runs it"]
fn heat_is_traced_under_mpich_and_lto() {
    let (folder, program) = (Scratch::new(), built_for_mpich().join("examples/heat"));
    check_heat(&Run::of(Mpi::Mpich.mpirun(3, &folder).arg(program).args(["30", "5"]), folder));
}

#[test]
fn python_is_traced_under_instr_record() {
    let folder = Scratch::new();
    let record = Tool::new(instr())
        .args(["record", "--library"])
        .arg(crate::harness::library())
        .arg("--")
        .args(Mpi::OpenMpi.mpirun_words(3))
        // Debian's mpi4py is for Debian's Python.
        .arg("/usr/bin/python3")
        .arg(in_package("examples/pi.py"))
        .in_folder(folder.path());
    let run = Run::of(record, folder);
    run.assert_sound();
    assert_eq!(run.output.stdout, "pi is 3.141593\n");
    // Each of the 12 slices and of the 2 last answers is asked for.
    let paje = run.paje();
    let messages = paje.messages();
    assert_eq!(messages.iter().filter(|message| message.to == 0).count(), 14);
    assert_eq!(messages.iter().filter(|message| message.from == 0).count(), 14);
    assert_eq!(names(&paje, "rank-0")[1..4], ["MPI_Mprobe", "MPI_Mrecv", "MPI_Send"]);
}
