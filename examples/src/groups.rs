//! Making communicators from others. Every rank of the parent must make the same call.

use instr_core::mpi_call;

use crate::comm::Comm;

impl Comm {
    /// The same ranks, with messages of their own.
    #[mpi_call(state = "MPI_Comm_dup", new_comm = ret)]
    pub fn dup(&self) -> Self {
        let copy = self.regroup(Some(0), 0).expect("every rank has a colour");
        copy.on_grid(self.dims.clone())
    }

    /// A communicator of the ranks in `group`, in that order. The others get `None`.
    #[mpi_call(state = "MPI_Comm_create", new_comm = ret)]
    pub fn create(&self, group: &[usize]) -> Option<Self> {
        let place = group.iter().position(|&member| member == self.rank());
        self.regroup(place.map(|_| 0), place.unwrap_or(0) as i64)
    }

    /// A communicator of the ranks that give the same `colour`, ordered by `key` and then by rank.
    /// A rank without a colour gets `None`.
    #[mpi_call(state = "MPI_Comm_split", new_comm = ret)]
    pub fn split(&self, colour: Option<usize>, key: i64) -> Option<Self> {
        self.regroup(colour, key)
    }

    /// The first ranks as a periodic grid with the sides `dims`. Those left over get `None`.
    #[mpi_call(state = "MPI_Cart_create", new_comm = ret)]
    pub fn cart_create(&self, dims: &[usize]) -> Option<Self> {
        let cells: usize = dims.iter().product();
        assert!(cells <= self.size(), "a grid of {dims:?} needs more ranks");
        let grid = self.regroup((self.rank() < cells).then_some(0), 0);
        grid.map(|grid| grid.on_grid(dims.to_vec()))
    }

    /// The slice of the grid that goes through the caller, along the axes to `keep`.
    #[mpi_call(state = "MPI_Cart_sub", new_comm = ret)]
    pub fn cart_sub(&self, keep: &[bool]) -> Self {
        let (kept, dropped): (Vec<usize>, Vec<usize>) =
            (0..self.dims.len()).partition(|&axis| keep[axis]);
        let corner = dropped.iter().map(|&axis| self.coordinate(axis) * self.stride(axis)).sum();
        let slice = self.regroup(Some(corner), 0).expect("every rank has a colour");
        slice.on_grid(kept.iter().map(|&axis| self.dims[axis]).collect())
    }

    /// The ranks before and after the caller along `axis`. Ranks that form no grid are a ring.
    pub fn neighbours(&self, axis: usize) -> (usize, usize) {
        let (side, stride, here) = (self.dims[axis], self.stride(axis), self.coordinate(axis));
        let rank_at = |coordinate: usize| self.rank() - here * stride + coordinate % side * stride;
        (rank_at(here + side - 1), rank_at(here + 1))
    }

    fn stride(&self, axis: usize) -> usize {
        self.dims[axis + 1..].iter().product()
    }

    fn coordinate(&self, axis: usize) -> usize {
        self.rank() / self.stride(axis) % self.dims[axis]
    }

    fn on_grid(mut self, dims: Vec<usize>) -> Self {
        self.dims = dims;
        self
    }

    fn regroup(&self, colour: Option<usize>, key: i64) -> Option<Self> {
        // The groups of one call share an id, which is safe because they share no member.
        let unused_id = &self.process.unused_comm_id;
        let id = self.allreduce(&[unused_id.get()], u64::max)[0];
        unused_id.set(id + 1);

        let mut wishes = self.allgather(&[(colour, key, self.rank())]);
        wishes.sort_unstable();
        let alike = wishes.iter().filter(|(theirs, ..)| *theirs == colour);
        let members = alike.map(|&(.., rank)| self.members[rank]).collect();
        colour.map(|_| Self::new(self.process.clone(), id, members))
    }
}
