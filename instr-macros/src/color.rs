//! Colours: those that users write, and those that SimGrid gives to MPI's states.

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::keys::Krate;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 3]);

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
    pub fn parse(literal: &LitStr) -> syn::Result<Self> {
        let text = literal.value();
        let parts: Option<Vec<f32>> = match text.strip_prefix('#') {
            Some(hex) => from_hex(hex),
            None => text.split_whitespace().map(|part| part.parse().ok()).collect(),
        };
        let parts = parts.filter(|parts| parts.iter().all(|part| (0.0..=1.0).contains(part)));
        parts.and_then(|parts| parts.try_into().ok()).map(Self).ok_or_else(|| {
            let message = "not a colour: expected `\"#rrggbb\"`, `\"#rgb\"`, or three numbers from 0 to 1 as in `\"1 0.5 0\"`";
            syn::Error::new_spanned(literal, message)
        })
    }

    /// SimGrid's colour for an MPI state: that of its name, else of a name within it, else grey.
    pub fn of_mpi_state(name: &str) -> Self {
        let name = name.to_lowercase();
        let name = name.trim_start_matches("pmpi_").trim_start_matches("mpi_");
        let exact = MPI_COLORS.iter().find(|(key, _)| *key == name);
        let found = exact.or_else(|| MPI_COLORS.iter().find(|(key, _)| name.contains(key)));
        Self(found.map_or([0.5; 3], |(_, color)| *color))
    }

    /// An `Option<Color>` of `instr-core`.
    pub fn expand(color: Option<Self>, krate: &Krate) -> TokenStream {
        krate.option(color.map(|Self(parts)| quote!(#krate::__private::Color([#(#parts),*]))))
    }
}

fn from_hex(hex: &str) -> Option<Vec<f32>> {
    let digits: Vec<u32> = hex.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let part = |digits: &[u32]| (digits[0] * 16 + digits[digits.len() - 1]) as f32 / 255.0;
    matches!(digits.len(), 3 | 6).then(|| digits.chunks(digits.len() / 3).map(part).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<[f32; 3]> {
        Color::parse(&LitStr::new(text, proc_macro2::Span::call_site())).ok().map(|color| color.0)
    }

    #[test]
    fn three_spellings_are_colours_and_nothing_else() {
        for good in ["#ff3300", "#F30", "1 0.2 0"] {
            assert_eq!(parse(good), Some([1.0, 0.2, 0.0]), "{good}");
        }
        for bad in ["", "#", "#ff330", "#ggg", "red", "255 0 0", "1 0", "nan 0 0", "#é00"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn mpi_names_have_the_colours_that_simgrid_gives_them() {
        assert!(MPI_COLORS.is_sorted_by_key(|(key, _)| key));
        assert_eq!(Color::of_mpi_state("MPI_ISEND").0, [0.52, 0.52, 1.0]);
        assert_eq!(Color::of_mpi_state("PMPI_Ssend").0, [0.0, 0.0, 1.0]);
        assert_eq!(Color::of_mpi_state("MPI_Reduce_scatter").0, [0.0, 1.0, 0.0]);
        assert_eq!(Color::of_mpi_state("MPI_Comm_dup").0, [0.5; 3]);
    }
}
