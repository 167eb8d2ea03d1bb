//! Deals with the program that starts the ranks.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// The parameter that lists them. With it, `mpirun` refuses `-x`.
const PUBLIC_LIST: &str = "mca_base_env_list";

/// Where the `-x` items of a tuning file go. It leaves `-x` to the user, and excludes the other.
const TUNING_LIST: &str = "mca_base_env_list_internal";

/// Whether `mpirun` has started this very process, among others. A shell of `srun` has `PMI_SIZE`
/// too, and may well run `mpirun`.
pub fn is_one_of_many_ranks() -> bool {
    let is_many = |size| env::var(size).is_ok_and(|size| size != "1");
    is_many("OMPI_COMM_WORLD_SIZE")
        || is_many("PMI_SIZE") && env::var_os("MPI_LOCALNRANKS").is_some()
}

/// The command of `words`, with `variables` and `INSTR_CFG` for all its ranks. MPICH and Slurm pass
/// all on to other hosts by themselves, and Open MPI those that it is told to.
pub fn command_with(words: &[OsString], variables: Vec<(OsString, OsString)>) -> Command {
    let options = env::var_os("INSTR_CFG").map(|_| OsStr::new("INSTR_CFG"));
    let names: Vec<&OsStr> = variables.iter().map(|(name, _)| &**name).chain(options).collect();
    let after = |users: Option<&OsStr>| {
        let all: Vec<&OsStr> = users.into_iter().chain(names.iter().copied()).collect();
        all.join(OsStr::new(";"))
    };
    let mut command = Command::new(&words[0]);
    for (previous, word) in words.iter().zip(&words[1..]) {
        command.arg(if previous == PUBLIC_LIST { after(Some(word)) } else { word.clone() });
    }
    if !words.iter().any(|word| word == PUBLIC_LIST) {
        let [public, tuning] = [PUBLIC_LIST, TUNING_LIST].map(|list| format!("OMPI_MCA_{list}"));
        let list = if env::var_os(&public).is_some() { public } else { tuning };
        command.env(&list, after(env::var_os(&list).as_deref()));
    }
    command.envs(variables);
    command
}
