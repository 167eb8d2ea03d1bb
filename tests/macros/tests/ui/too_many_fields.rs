use instr_core::{Extra, mpi_call, state};

macro_rules! extra {
    ($name:ident: $($field:ident)*) => {
        #[derive(Default, Extra)]
        struct $name { $($field: u8),* }
    };
}

extra!(Twelve: a b c d e f g h i j k l);
extra!(Thirteen: a b c d e f g h i j k l m);
extra!(Fourteen: a b c d e f g h i j k l m n);
extra!(Fifteen: a b c d e f g h i j k l m n o);
extra!(Sixteen: a b c d e f g h i j k l m n o p);

#[mpi_call(state = "MPI_SEND", extra = Fifteen::default())]
fn send() {}

#[mpi_call(state = "MPI_BARRIER", extra = data)]
fn collective(data: &Fourteen) {}

#[mpi_call(state = "MPI_BCAST", extra = Thirteen::default())]
fn rooted() {}

// These just fit.
#[state(extra = Fifteen::default())]
#[mpi_call(state = "MPI_SEND", extra = Fourteen::default())]
#[mpi_call(state = "MPI_BARRIER", extra = Thirteen::default())]
#[mpi_call(state = "MPI_BCAST", extra = Twelve::default())]
fn full() {}

#[mpi_call(state = "MPI_BCAST", extra = ret)]
fn at_the_end() -> Fifteen {
    Fifteen::default()
}

fn main() {}
