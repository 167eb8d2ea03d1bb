//! The colours that SimGrid gives to MPI's states.

use crate::color::Color;

/// In alphabetical order, which decides among the keys that a name contains.
const MPI_COLORS: &[(&str, [f32; 3])] = &[
    ("accumulate", [1.0, 0.3, 0.0]),
    ("allgather", [1.0, 0.0, 0.0]),
    ("allgatherv", [1.0, 0.52, 0.52]),
    ("allreduce", [1.0, 0.0, 1.0]),
    ("alltoall", [0.52, 0.0, 1.0]),
    ("alltoallv", [0.78, 0.52, 1.0]),
    ("barrier", [0.0, 0.39, 0.78]),
    ("bcast", [0.0, 0.78, 0.39]),
    ("compare_and_swap", [0.3, 1.0, 0.0]),
    ("computing", [0.0, 1.0, 1.0]),
    ("exscan", [1.0, 0.54, 0.25]),
    ("file_read", [1.0, 1.0, 0.3]),
    ("finalize", [0.0, 1.0, 0.0]),
    ("gather", [1.0, 1.0, 0.0]),
    ("gatherv", [1.0, 1.0, 0.52]),
    ("get", [0.0, 1.0, 0.3]),
    ("get_accumulate", [0.0, 1.0, 0.3]),
    ("init", [0.0, 1.0, 0.0]),
    ("irecv", [1.0, 0.52, 0.52]),
    ("isend", [0.52, 0.52, 1.0]),
    ("put", [0.3, 1.0, 0.0]),
    ("raccumulate", [1.0, 0.3, 0.0]),
    ("recv", [1.0, 0.0, 0.0]),
    ("reduce", [0.0, 1.0, 0.0]),
    ("reducescatter", [0.52, 1.0, 0.52]),
    ("rget", [0.0, 1.0, 0.3]),
    ("rget_accumulate", [1.0, 0.3, 0.0]),
    ("rput", [0.3, 1.0, 0.0]),
    ("scan", [1.0, 0.58, 0.23]),
    ("scatter", [1.0, 0.74, 0.54]),
    ("scatterv", [0.52, 0.0, 0.52]),
    ("send", [0.0, 0.0, 1.0]),
    ("sendrecv", [0.0, 1.0, 1.0]),
    ("sleeping", [0.0, 0.5, 0.5]),
    ("test", [0.52, 0.52, 0.0]),
    ("wait", [1.0, 1.0, 0.0]),
    ("waitall", [0.78, 0.78, 0.0]),
    ("waitany", [0.78, 0.78, 0.58]),
    ("win_complete", [0.8, 1.0, 0.0]),
    ("win_fence", [1.0, 0.0, 0.3]),
    ("win_flush", [1.0, 0.0, 0.3]),
    ("win_flush_all", [1.0, 0.8, 0.0]),
    ("win_flush_local", [1.0, 0.0, 0.8]),
    ("win_flush_local_all", [1.0, 0.0, 0.3]),
    ("win_lock", [1.0, 0.0, 0.3]),
    ("win_lock_all", [1.0, 0.0, 0.8]),
    ("win_post", [1.0, 0.0, 0.8]),
    ("win_start", [0.8, 0.0, 1.0]),
    ("win_unlock", [1.0, 0.0, 0.3]),
    ("win_unlock_all", [1.0, 0.8, 0.0]),
    ("win_wait", [1.0, 0.8, 0.0]),
];

impl Color {
    /// SimGrid's colour for an MPI state: that of its name, else of a name within it, else grey.
    pub fn of_mpi_state(name: &str) -> Self {
        let name = name.to_lowercase();
        let name = name.trim_start_matches("pmpi_").trim_start_matches("mpi_");
        let exact = MPI_COLORS.iter().find(|(key, _)| *key == name);
        let found = exact.or_else(|| MPI_COLORS.iter().find(|(key, _)| name.contains(key)));
        Self(found.map_or([0.5; 3], |(_, color)| *color))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mpi_names_have_the_colours_that_simgrid_gives_them() {
        assert!(MPI_COLORS.is_sorted_by_key(|(key, _)| key));
        assert_eq!(Color::of_mpi_state("MPI_ISEND").0, [0.52, 0.52, 1.0]);
        assert_eq!(Color::of_mpi_state("PMPI_Ssend").0, [0.0, 0.0, 1.0]);
        assert_eq!(Color::of_mpi_state("MPI_Reduce_scatter").0, [0.0, 1.0, 0.0]);
        assert_eq!(Color::of_mpi_state("MPI_Comm_dup").0, [0.5; 3]);
    }
}
