//! Finds out whether every rank has this library, without a message.
//!
//! A rank that lacks it would take any message or collective of the tracer for one of the program.
//! So the ranks use MPI's name service: each publishes a name, and rank 0 publishes who is absent.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::time::{Duration, Instant};
use std::{env, thread};

use instr_trace::model::WorldRank;

use super::peers::World;
use crate::library::{self as mpi, Errhandler, SUCCESS, abi};
use crate::messages::say_untraced;

/// The launchers that are known to have a name service set one of these: Open MPI's `mpirun`, and
/// Hydra. Others may print errors or abort when they are asked for a name.
const LAUNCHERS: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"];

/// How long a rank's name is waited for. Ranks leave `MPI_Init` together, so it is soon there.
const TIMEOUT: Duration = Duration::from_secs(10);

const VERDICT: &str = "verdict";
const ALL_PRESENT: &str = "all";

/// The result of a roll call that some rank has not answered.
pub struct Absence {
    /// The first such rank.
    rank: WorldRank,
    /// Whether it is for this rank to tell the user.
    is_reporter: bool,
}

impl Absence {
    pub fn report(&self, rule: &str) {
        if self.is_reporter {
            say_untraced(format_args!(
                "the run is not traced: rank {} lacks the library. {rule}",
                self.rank
            ));
        }
    }
}

/// Every rank that has the library must call it, and all get the same result. Where there is no name
/// service, all ranks are taken to have the library.
pub fn take(world: World, timeout: Option<Duration>) -> Result<(), Absence> {
    if world.size == 1 || !LAUNCHERS.iter().any(|name| env::var_os(name).is_some()) {
        return Ok(());
    }
    let (own, timeout) = (world.rank.0, timeout.unwrap_or(TIMEOUT));
    let names = NameService::open();
    if !names.publish(&own.to_string(), "here") {
        return Ok(());
    }
    let is_absent = |rank: &u32| names.wait_for(&rank.to_string(), timeout).is_none();
    let (absent, is_reporter) = if own == 0 {
        let absent = (1..world.size).find(is_absent);
        names.publish(VERDICT, &absent.map_or(ALL_PRESENT.into(), |rank| rank.to_string()));
        (absent, true)
    } else if is_absent(&0) {
        // Rank 0 may only be late, and must then not count on this rank.
        names.unpublish(&own.to_string(), "here");
        (Some(0), is_first_of_few(world))
    } else {
        (names.wait_for(VERDICT, Duration::MAX).and_then(|rank| rank.parse().ok()), false)
    };
    absent.map_or(Ok(()), |rank| Err(Absence { rank: WorldRank(rank), is_reporter }))
}

/// Picks up to eight ranks other than rank 0, since any of them may lack the library too.
fn is_first_of_few(world: World) -> bool {
    (world.rank.0 - 1).is_multiple_of(world.size.div_ceil(8))
}

/// While it lives, errors of the name service are returned instead of ending the run.
struct NameService {
    /// The error handlers that `MPI_COMM_WORLD` and `MPI_COMM_SELF` had.
    handlers: [(mpi::Comm, Errhandler); 2],
    /// Keeps apart the runs that share a service.
    job: String,
}

impl NameService {
    fn open() -> Self {
        let handlers = [abi().comm_world, abi().comm_self].map(|comm| {
            let mut handler = Errhandler::UNSET;
            // SAFETY: MPI is initialized, and `handler` outlives the call.
            unsafe {
                mpi::PMPI_Comm_get_errhandler(comm, &raw mut handler);
                mpi::PMPI_Comm_set_errhandler(comm, abi().errors_return);
            }
            (comm, handler)
        });
        Self { handlers, job: env::var("PMIX_NAMESPACE").unwrap_or_default() }
    }

    fn name(&self, key: &str) -> CString {
        CString::new(format!("instr-{}-{key}", self.job)).unwrap_or_default()
    }

    fn publish(&self, key: &str, value: &str) -> bool {
        let (name, value) = (self.name(key), CString::new(value).unwrap_or_default());
        // SAFETY: Both strings end in NUL.
        unsafe { mpi::PMPI_Publish_name(name.as_ptr(), abi().info_null, value.as_ptr()) == SUCCESS }
    }

    fn unpublish(&self, key: &str, value: &str) {
        let (name, value) = (self.name(key), CString::new(value).unwrap_or_default());
        // SAFETY: Both strings end in NUL.
        unsafe { mpi::PMPI_Unpublish_name(name.as_ptr(), abi().info_null, value.as_ptr()) };
    }

    fn look_up(&self, key: &str) -> Option<String> {
        // More than `MPI_MAX_PORT_NAME` in any ABI.
        let (name, mut value) = (self.name(key), [0_u8; 4096]);
        // SAFETY: The name ends in NUL, and any value fits.
        let code = unsafe {
            mpi::PMPI_Lookup_name(name.as_ptr(), abi().info_null, value.as_mut_ptr().cast())
        };
        let value = CStr::from_bytes_until_nul(&value).ok().filter(|_| code == SUCCESS)?;
        Some(value.to_string_lossy().into_owned())
    }

    /// Asks less and less often, since all ranks ask one server.
    fn wait_for(&self, key: &str, timeout: Duration) -> Option<String> {
        let began = Instant::now();
        loop {
            let (waited, found) = (began.elapsed(), self.look_up(key));
            if found.is_some() || waited > timeout {
                return found;
            }
            thread::sleep((waited / 4).clamp(Duration::from_millis(1), Duration::from_millis(250)));
        }
    }
}

impl Drop for NameService {
    fn drop(&mut self) {
        for (comm, handler) in &mut self.handlers {
            // SAFETY: The handler came from this communicator, and is freed once.
            unsafe {
                mpi::PMPI_Comm_set_errhandler(*comm, *handler);
                mpi::PMPI_Errhandler_free(handler);
            }
        }
    }
}
