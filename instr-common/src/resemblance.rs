//! Guesses the operation that a name was meant to select.

use crate::{Field, Operation, is_mpi_name};

impl Operation {
    /// The function of MPI that `name` spells in other words, as `send`, `all_reduce` and
    /// `broadcast` do.
    pub fn called(name: &str) -> Option<&'static Self> {
        let name = letters(name);
        Self::all().iter().find(|it| it.is_mpi() && letters(it.name) == name)
    }

    /// The operation that `name`, which selects none, most likely stands for: in other words,
    /// misspelt, or as one of its words, as in `send_halo`.
    pub fn resembling(name: &str) -> Option<&'static Self> {
        let name = name.rsplit("::").next().unwrap_or(name);
        let distance = |it: &&Self| strsim::osa_distance(&letters(name), &letters(it.name));
        let misspelt = || {
            let nearest = Self::all().iter().filter(|it| it.is_mpi()).min_by_key(distance);
            nearest.filter(|it| distance(it) <= letters(it.name).len().div_ceil(5))
        };
        let among_words = || {
            let has_peer =
                |it: &&Self| it.needs.contains(&Field::Dst) || it.needs.contains(&Field::Src);
            name.split(['_', ' ']).filter_map(Self::called).find(has_peer)
        };
        let other_words = Self::find(name).or_else(|| Self::called(name));
        other_words.or_else(|| if is_mpi_name(name) { misspelt() } else { among_words() })
    }
}

/// The name in lower case, without MPI's prefix or separators, and with MPI's abbreviations.
fn letters(name: &str) -> String {
    let name = name.to_lowercase().replace(['_', ' ', '-'], "");
    let name = name.strip_prefix("pmpi").or(name.strip_prefix("mpi")).unwrap_or(&name);
    name.replace("receive", "recv").replace("broadcast", "bcast")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_traced_back_to_their_operations() {
        for (name, meant) in [
            ("send", Some("MPI_Send")),
            ("Comm::receive", Some("MPI_Recv")),
            ("all_reduce", Some("MPI_Allreduce")),
            ("reduce_scatter", Some("MPI_Reduce_scatter")),
            ("MPI_Broadcast", Some("MPI_Bcast")),
            ("MPI_SNED", Some("MPI_Send")),
            ("mpi_barier", Some("MPI_Barrier")),
            ("send_halo", Some("MPI_Send")),
            ("compute", Some("compute")),
            ("MPI_Put", None),
            ("MPI_Send_init", None),
            ("init_grid", None),
        ] {
            assert_eq!(Operation::resembling(name).map(|it| it.name), meant, "{name}");
        }
    }
}
