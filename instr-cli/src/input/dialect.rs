//! What the names in a Paje file mean, with one small table for each writer that is known.

use instr_trace::model::{
    Arrow, Catalog, Operation, Role, TypeKind, ValueId, WaitRole, WorldRank, built_in,
};

/// A program that writes Paje files, other than SimGrid and those that follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    StarPu,
    EzTrace,
}

const STARPU_STATE_TYPES: [&str; 3] =
    ["Worker State", "Thread State", "Communication Thread State"];
const STARPU_IDLE_STATES: [(&str, &str); 6] = [
    ("Worker State", "Idle"),
    ("Worker State", "Sleeping"),
    ("Thread State", "Idle"),
    ("Thread State", "Sleeping"),
    ("Communication Thread State", "Sleeping"),
    ("Memory Node State", "Nothing"),
];
/// The state of an OpenMP thread that waits for the others, as `instr-mpi` names it.
const OPENMP_BARRIER: (&str, &str) = ("STATE", "omp barrier");
const EZTRACE_ALIAS_PREFIX: &str = "STV_";

/// The state type of SimGrid's actors, and the operations that its values stand for.
pub const ACTOR_STATE: &str = "ACTOR_STATE";
const ACTOR_IDLE_STATES: [&str; 2] = ["sleep", "suspend"];
const ACTOR_OPERATIONS: [(&str, &str); 2] = [("send", "MPI_Send"), ("receive", "MPI_Recv")];

impl Writer {
    /// The writer that a file's state types give away.
    pub fn of_types(catalog: &Catalog) -> Option<Self> {
        let has = |name: &&str| {
            catalog.types.iter().any(|(_, it)| it.kind == TypeKind::State && it.name == *name)
        };
        STARPU_STATE_TYPES[..2].iter().all(has).then_some(Self::StarPu)
    }

    /// Whether defining a type of this name may change the answer of [`of_types`](Self::of_types).
    pub fn may_define(name: &str) -> bool {
        STARPU_STATE_TYPES.contains(&name)
    }

    /// The writer that the alias of a value gives away.
    pub fn of_alias(alias: &str) -> Option<Self> {
        alias.starts_with(EZTRACE_ALIAS_PREFIX).then_some(Self::EzTrace)
    }

    /// The inverse of [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        [Self::StarPu, Self::EzTrace].into_iter().find(|writer| writer.name() == name)
    }

    /// Both count in milliseconds.
    pub fn units_per_second(self) -> f64 {
        1000.0
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::StarPu => "StarPU",
            Self::EzTrace => "EZTrace",
        }
    }
}

/// The rank that a container with a name such as `rank-7` stands for.
pub fn rank_named(name: &str) -> Option<WorldRank> {
    name.strip_prefix("rank-")?.parse().ok().filter(|&rank| rank < WorldRank::LIMIT).map(WorldRank)
}

/// What follows `MPI_` in `PMPI_Send`, `mpi_send` or `STV_MPI_SEND`, in small letters.
pub fn mpi_function(name: &str) -> Option<String> {
    // In small letters, another prefix makes it a function of the user's, such as `setup_mpi_barrier`.
    let lower = name.rfind("MPI_").map_or(name, |start| &name[start..]).to_ascii_lowercase();
    Some(lower.strip_prefix('p').unwrap_or(&lower).strip_prefix("mpi_")?.to_owned())
}

/// The standard operation that a state is named after.
pub fn operation_named(name: &str) -> Option<&'static Operation> {
    Operation::find(&format!("mpi_{}", mpi_function(name)?))
}

/// The role that a state's or a link's names suggest.
pub fn guess_role(value: ValueId, catalog: &Catalog) -> Role {
    let (name, owner) =
        (catalog.values[value].name.as_str(), &catalog.types[catalog.values[value].owner]);
    if owner.kind == TypeKind::Link {
        return if is_structure(name, &owner.name) { Role::Structure } else { Role::Ordinary };
    }
    if owner.name == built_in::POLL {
        return Role::Poll;
    }
    if owner.name == built_in::WAIT {
        return Role::Wait(WaitRole::of_value(name));
    }
    let of_actor = ACTOR_OPERATIONS.iter().find(|it| owner.name == ACTOR_STATE && it.0 == name);
    if let Some(operation) = operation_named(of_actor.map_or(name, |it| it.1)) {
        Role::InferredOperation(operation)
    } else if ["mpi_", "pmpi_"].iter().any(|prefix| name.to_ascii_lowercase().starts_with(prefix)) {
        Role::Communication
    } else if STARPU_IDLE_STATES.contains(&(&owner.name, name))
        || (&*owner.name, name) == OPENMP_BARRIER
        || owner.name == ACTOR_STATE && ACTOR_IDLE_STATES.contains(&name)
        || name.eq_ignore_ascii_case("idle")
    {
        Role::Idle
    } else {
        Role::Ordinary
    }
}

/// Whether a state may be an operation under a name of the user's own.
pub fn may_be_renamed(value: ValueId, catalog: &Catalog) -> bool {
    let value = &catalog.values[value];
    catalog.types[value.owner].name == built_in::MPI_STATE
        && !matches!(value.name.as_str(), "computing" | "sleeping")
}

/// Whether a link runs from a wake-up to the end of the wait. It carries no data, but has a latency.
pub fn is_wake_up(arrow: &Arrow, catalog: &Catalog) -> bool {
    catalog.types[catalog.values[arrow.value].owner].name == built_in::WAIT_LINK
}

/// Whether a link carries no data: it shows the platform's topology, a migration or a wake-up.
fn is_structure(name: &str, link_type: &str) -> bool {
    match name {
        "topology" => true,
        _ if link_type == built_in::WAIT_LINK => true,
        // An old type of topology is named after its owner and its ends: `0-HOST1-LINK3`.
        "G" => link_type.matches('-').count() >= 2,
        "M" => link_type.ends_with("_LINK"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_in_capitals_may_have_any_prefix() {
        for name in ["MPI_Send", "mpi_send", "PMPI_Send", "pmpi_send", "STV_MPI_SEND"] {
            assert_eq!(operation_named(name).map(|found| found.name), Some("MPI_Send"));
        }
        assert!(operation_named("compute_mpi_send").is_none());
    }
}
