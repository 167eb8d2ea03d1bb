//! Builds programs, and runs them under the two MPIs.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use instr_tests::{PajeDump, Replay, Scratch, TiTrace, Tool, ToolOutput};

/// The options that give a [`Run`] its outputs.
pub const OUTPUTS: &str = "tracing/filename:run.trace tracing/ti:run.ti";

/// The variable that names the folder of the newer MPIs.
const NEWER_MPIS: &str = "INSTR_TEST_MPIS";

pub const IS_RANK: &str = "INSTR_TEST_IS_RANK";

#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(clippy::enum_variant_names, reason = "Open MPI is its name")]
pub enum Mpi {
    /// The one that this binary is linked with.
    OpenMpi,
    Mpich,
    /// The others are in the folder that `scripts/check-mpis` fills.
    OpenMpi5,
    Mpich5,
    /// MPICH 5, with the standard ABI of MPI 5.
    StandardAbi,
}

impl Mpi {
    pub const BOTH: [Self; 2] = [Self::OpenMpi, Self::Mpich];

    /// Debian's two, or else those that `scripts/check-mpis` has installed.
    pub fn all() -> Vec<Self> {
        match env::var_os(NEWER_MPIS) {
            Some(_) => vec![Self::OpenMpi5, Self::Mpich5, Self::StandardAbi],
            None => Self::BOTH.into(),
        }
    }

    pub fn is_open_mpi(self) -> bool {
        matches!(self, Self::OpenMpi | Self::OpenMpi5)
    }

    /// The name of one of its programs, such as `mpicc`.
    pub fn program(self, name: &str) -> String {
        let installed = |mpi| format!("{}/{mpi}/bin/{name}", env::var(NEWER_MPIS).unwrap());
        match self {
            Self::OpenMpi => format!("{name}.openmpi"),
            Self::Mpich => format!("{name}.mpich"),
            Self::OpenMpi5 => installed("openmpi"),
            Self::StandardAbi if name == "mpicc" => installed("mpich") + "_abi",
            Self::Mpich5 | Self::StandardAbi => installed("mpich"),
        }
    }

    /// One of its compiler wrappers, with the system's compiler behind it.
    pub fn compiler(self, name: &str) -> Tool {
        let wrapper = self.program(name);
        // Fortran modules need the compiler that built them.
        let is_newer_mpich = matches!(self, Self::Mpich5 | Self::StandardAbi);
        let fortran = if is_newer_mpich { &self.program("gfortran") } else { "gfortran" };
        let compilers =
            [("OMPI_CC", "cc"), ("MPICH_CC", "cc"), ("OMPI_FC", "gfortran"), ("MPICH_FC", fortran)];
        let tool =
            compilers.iter().fold(Tool::new(&wrapper), |tool, (name, it)| tool.env(name, it));
        // The newer MPIs are found by rpath alone.
        let libraries = Path::new(&wrapper).parent().filter(|folder| folder.is_absolute());
        tool.args(libraries.map(|folder| format!("-Wl,-rpath,{}/../lib", folder.display())))
    }

    /// Compiles a C file, whose path is relative to this package, into `folder`.
    pub fn compile(self, source: impl AsRef<Path>, folder: &Scratch) -> PathBuf {
        self.compile_with(source, &[], folder)
    }

    /// Like `compile`, with more arguments for the compiler.
    pub fn compile_with(
        self,
        source: impl AsRef<Path>,
        flags: &[&str],
        folder: &Scratch,
    ) -> PathBuf {
        let source = in_package(source);
        let program = folder.join(source.file_stem().unwrap());
        self.compiler("mpicc")
            .args(["-O1", "-pthread", "-Wall", "-Wextra", "-Werror"])
            // GCC takes MPICH's `MPI_STATUSES_IGNORE` for an array that is too short.
            .arg("-Wno-stringop-overflow")
            .arg(source)
            .args(flags)
            .arg("-o")
            .arg(&program)
            .succeed();
        program
    }

    /// The words of `mpirun` up to the program.
    pub fn mpirun_words(self, ranks: usize) -> Vec<String> {
        let flags: &[&str] = match self {
            // Naming the transports saves the search for others.
            Self::OpenMpi => &[
                "--allow-run-as-root",
                "--oversubscribe",
                "--mca",
                "pml",
                "ob1",
                "--mca",
                "btl",
                "self,vader",
            ],
            Self::OpenMpi5 => &[
                "--allow-run-as-root",
                "--oversubscribe",
                "--mca",
                "pml",
                "ob1",
                "--mca",
                "btl",
                "self,sm",
            ],
            Self::Mpich5 | Self::StandardAbi => &[],
            // Without this, MPICH 4.0.2 crashes in a reduction in place whose root isn't rank 0.
            Self::Mpich => &["-genv", "MPIR_CVAR_REDUCE_DEVICE_COLLECTIVE", "0"],
        };
        let mut words = vec![self.program("mpirun"), "-n".into(), ranks.to_string()];
        words.extend(flags.iter().map(|&flag| flag.into()));
        words
    }

    /// `mpirun` in `folder`, which still needs its program.
    pub fn mpirun(self, ranks: usize, folder: &Scratch) -> Tool {
        let words = self.mpirun_words(ranks);
        // Runs that start at once would race for one folder of Open MPI's.
        let tool = Tool::new(&words[0]).env("OMPI_MCA_orte_tmpdir_base", temporary_folder());
        tool.args(&words[1..]).in_folder(folder.path())
    }

    /// Like `mpirun`, with the library preloaded into the program.
    pub fn preloading(self, ranks: usize, folder: &Scratch) -> Tool {
        let preload = format!("LD_PRELOAD={}", library().display());
        self.mpirun(ranks, folder).args(["env", &preload])
    }

    /// Compiles a C file and traces it.
    pub fn trace(self, source: impl AsRef<Path>, ranks: usize, arguments: &[&str]) -> Run {
        println!("{} {arguments:?} under {self:?}", source.as_ref().display());
        let folder = Scratch::new();
        let program = self.compile(source, &folder);
        let mpirun = self.preloading(ranks, &folder).arg(program).args(arguments);
        Run::of(mpirun, folder)
    }
}

/// A run that has succeeded, and left a Paje and a TI trace.
pub struct Run {
    pub folder: Scratch,
    pub output: ToolOutput,
}

impl Run {
    pub fn of(command: Tool, folder: Scratch) -> Self {
        Self::with_options(command, folder, "")
    }

    pub fn with_options(command: Tool, folder: Scratch, options: &str) -> Self {
        let output = command.env("INSTR_CFG", format!("{OUTPUTS} {options}")).succeed();
        // A test that fails then shows what the ranks said.
        print!("{}", output.stderr);
        Self { output, folder }
    }

    /// Runs the calling test again on each of `ranks` processes of Open MPI, with `instr-mpi` linked
    /// in. There it runs `body` and returns `None`.
    pub fn linked_in(ranks: usize, body: impl FnOnce()) -> Option<Self> {
        if is_rank() {
            body();
            return None;
        }
        let folder = Scratch::new();
        Some(Self::of(this_test(Mpi::OpenMpi.mpirun(ranks, &folder)), folder))
    }

    pub fn paje(&self) -> PajeDump {
        PajeDump::of(self.folder.join("run.trace"))
    }

    pub fn ti(&self) -> TiTrace {
        TiTrace::read(self.folder.join("run.ti"))
    }

    /// What `instr summary --json` says of the Paje file.
    pub fn summary(&self) -> serde_json::Value {
        let summary =
            Tool::new(instr()).args(["summary", "--json"]).arg(self.folder.join("run.trace"));
        serde_json::from_str(&summary.succeed().stdout).unwrap()
    }

    pub fn replay(&self) -> Replay {
        Replay::of(self.folder.join("run.ti"))
    }

    /// The lines of the report that begin with `heading`, which is `problem` or `note`.
    pub fn reported(&self, heading: &str) -> Vec<&str> {
        let lines = self.output.stderr.lines();
        lines.filter_map(|line| line.strip_prefix(heading)?.strip_prefix(": ")).collect()
    }

    /// Checks that the report names no problem, and that the TI trace replays.
    #[track_caller]
    pub fn assert_sound(&self) -> f64 {
        assert!(self.output.stderr.contains(" wrote "), "{}", self.output.stderr);
        assert!(self.reported("problem").is_empty(), "{}", self.output.stderr);
        self.ti().paired_messages();
        self.replay().seconds()
    }
}

/// Whether this process is a rank that [`this_test`] has started.
pub fn is_rank() -> bool {
    env::var_os(IS_RANK).is_some()
}

/// Gives `mpirun` the calling test as its program.
pub fn this_test(mpirun: Tool) -> Tool {
    let thread = std::thread::current();
    let name = thread.name().expect("a test's thread has its name");
    let program = env::current_exe().unwrap();
    mpirun.arg(program).args(["--exact", name, "--nocapture"]).env(IS_RANK, "1")
}

pub fn in_package(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn target_folder() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

fn temporary_folder() -> PathBuf {
    thread_local!(static FOLDER: Scratch = Scratch::new());
    FOLDER.with(|folder| folder.path().into())
}

fn cargo_build(target: impl AsRef<OsStr>) -> Tool {
    Tool::new(env!("CARGO")).args(["build", "--target-dir"]).arg(target).in_folder(in_package(""))
}

/// The one `libinstr_mpi.so`.
pub fn library() -> PathBuf {
    env::current_exe().unwrap().with_file_name("libinstr_mpi.so")
}

/// The command `instr`.
pub fn instr() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        // With the examples, the features are those of `cargo test --workspace`, whose build serves.
        cargo_build(target_folder())
            .args(["--workspace", "--examples", "--bin", "instr"])
            .succeed();
        target_folder().join("debug/instr")
    })
}

/// A folder whose `examples` are linked with MPICH, and with LTO.
pub fn built_for_mpich() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        // Cargo doesn't notice a change of MPI.
        let target = target_folder().join("mpich");
        cargo_build(&target)
            .args(["--examples"])
            .env("MPICC", Mpi::Mpich.program("mpicc"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_PROFILE_DEV_LTO", "fat")
            .succeed();
        target.join("debug")
    })
}
