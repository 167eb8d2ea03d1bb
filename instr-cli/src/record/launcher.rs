//! Deals with the program that starts the ranks.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Open MPI's parameter for the variables to pass on. With it, Open MPI 4 refuses `-x`.
const PUBLIC_LIST: &str = "mca_base_env_list";

/// Where Open MPI 4 keeps the `-x` items of a tuning file. It leaves `-x` to the user, but can't be
/// used together with the public list.
const TUNING_LIST: &str = "mca_base_env_list_internal";

/// Open MPI 5 ignores that list. It passes on the variables that match the patterns in this one.
const PATTERNS: &str = "PMIX_MCA_pmdl_ompi_include_envars";
const DEFAULT_PATTERNS: &str = "OMPI_*,OPAL_*";

/// Whether a launcher has started this very process as one of several ranks, to run `program`. A
/// shell that `srun` has started has the same variables, and may well run a launcher.
pub fn is_one_of_many_ranks(program: &OsStr) -> bool {
    let sizes = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"];
    let is_many = |size| env::var(size).is_ok_and(|size| size != "1");
    sizes.iter().any(is_many) && !is_launcher(program)
}

/// The command of `words`, with `variables` and `INSTR_CFG` for all its ranks. MPICH and Slurm pass
/// all on to other hosts by themselves, and Open MPI those that it is told to.
pub fn command_with(words: &[OsString], variables: Vec<(OsString, OsString)>) -> Command {
    let options = env::var_os("INSTR_CFG").map(|_| OsStr::new("INSTR_CFG"));
    let names: Vec<&OsStr> = variables.iter().map(|(name, _)| &**name).chain(options).collect();
    let after = |users: Option<OsString>, separator: &str| {
        let all: Vec<&OsStr> = users.as_deref().into_iter().chain(names.iter().copied()).collect();
        all.join(OsStr::new(separator))
    };
    let mut command = Command::new(&words[0]);
    for (previous, word) in words.iter().zip(&words[1..]) {
        let word = word.clone();
        command.arg(if previous == PUBLIC_LIST { after(Some(word), ";") } else { word });
    }
    if !words.iter().any(|word| word == PUBLIC_LIST) {
        let [public, tuning] = [PUBLIC_LIST, TUNING_LIST].map(|list| format!("OMPI_MCA_{list}"));
        match env::var_os(&public).or_else(|| configured_list(&words[0])) {
            Some(users) => command.env(public, after(Some(users), ";")),
            None => command.env(&tuning, after(env::var_os(&tuning), ";")),
        };
    }
    let patterns = env::var_os(PATTERNS).unwrap_or(DEFAULT_PATTERNS.into());
    command.env(PATTERNS, after(Some(patterns), ","));
    command.envs(variables);
    command
}

/// The public list, if one of Open MPI's parameter files sets it.
fn configured_list(program: &OsStr) -> Option<OsString> {
    let value_in = |line: &str| {
        let (name, value) = line.split_once('=')?;
        (name.trim() == PUBLIC_LIST).then(|| value.trim().trim_matches('"').into())
    };
    let in_file = |path| fs::read_to_string(path).ok()?.lines().rev().find_map(value_in);
    parameter_files(program).into_iter().find_map(in_file)
}

/// The files that Open MPI reads, of which the first to set a parameter counts.
fn parameter_files(program: &OsStr) -> Vec<PathBuf> {
    if let Some(named) = env::var_os("OMPI_MCA_mca_base_param_files") {
        return named.to_string_lossy().split([',', ':']).map(PathBuf::from).collect();
    }
    let launcher = which::which(if is_launcher(program) { program } else { "mpirun".as_ref() });
    let launcher = launcher.ok().and_then(|path| path.canonicalize().ok());
    let system = launcher.as_ref().and_then(|path| path.ancestors().nth(2)).map(|prefix| {
        let folder =
            if prefix == Path::new("/usr") { "/etc/openmpi".into() } else { prefix.join("etc") };
        folder.join("openmpi-mca-params.conf")
    });
    env::home_dir()
        .map(|home| home.join(".openmpi/mca-params.conf"))
        .into_iter()
        .chain(system)
        .collect()
}

/// Whether `program` is one that starts ranks.
pub fn is_launcher(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    ["mpirun", "mpiexec", "orterun", "prterun", "srun"].iter().any(|start| name.starts_with(start))
}

/// The program that a word of a command may name. `mpirun` also looks in the current folder.
pub fn program_named(word: &OsStr) -> Option<PathBuf> {
    which::which(word).or_else(|_| which::which(Path::new(".").join(word))).ok()
}
