//! The functions that the tracer itself calls. They go straight to the MPI library, so that neither
//! this crate's wrappers nor another tool sees them.

use std::ffi::{c_char, c_int as Int, c_void};

use super::handles::{Comm, Datatype, Errhandler, Group, Info, Request, Session, Statuses};
use super::loader::{self, CachedSymbol, c_name};

/// `MPI_SUCCESS`, in every ABI.
pub const SUCCESS: Int = 0;

/// The result of a function that the library lacks. It is an error class in every ABI.
pub const NO_SUCH_FUNCTION: Int = 16;

pub type CopyAttribute =
    unsafe extern "C" fn(Comm, Int, *mut c_void, *mut c_void, *mut c_void, *mut Int) -> Int;
pub type DeleteAttribute = extern "C" fn(Comm, Int, *mut c_void, *mut c_void) -> Int;

macro_rules! functions {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        /// # Safety
        ///
        /// The arguments are as valid as the MPI standard demands.
        #[inline]
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "the standard decides")]
        pub unsafe fn $name($($parameter: $type),*) -> Int {
            static SYMBOL: CachedSymbol = CachedSymbol::new();
            let find = || loader::mpi_library()?.symbol(c_name!(stringify!($name)));
            let Some(address) = SYMBOL.get_or_find(find) else { return NO_SUCH_FUNCTION };
            // SAFETY: The row has the function's parameters, and the caller vouches for their values.
            unsafe { address.as_function::<unsafe extern "C" fn($($type),*) -> Int>()($($parameter),*) }
        }
    )*};
}

functions! {
    PMPI_Query_thread(level: *mut Int);
    PMPI_Error_class(code: Int, class: *mut Int);
    PMPI_Type_size_x(datatype: Datatype, size: *mut i64);

    PMPI_Comm_rank(comm: Comm, rank: *mut Int);
    PMPI_Comm_size(comm: Comm, size: *mut Int);
    PMPI_Comm_test_inter(comm: Comm, is_inter: *mut Int);
    PMPI_Comm_group(comm: Comm, group: *mut Group);
    PMPI_Comm_remote_group(comm: Comm, group: *mut Group);
    PMPI_Comm_get_parent(parent: *mut Comm);
    PMPI_Comm_idup(comm: Comm, new: *mut Comm, request: *mut Request);
    PMPI_Comm_free(comm: *mut Comm);
    PMPI_Comm_get_errhandler(comm: Comm, handler: *mut Errhandler);
    PMPI_Comm_set_errhandler(comm: Comm, handler: Errhandler);
    PMPI_Errhandler_free(handler: *mut Errhandler);
    PMPI_Comm_create_keyval(copy: CopyAttribute, delete: DeleteAttribute, key: *mut Int, state: *mut c_void);
    PMPI_Comm_set_attr(comm: Comm, key: Int, value: *mut c_void);
    PMPI_Comm_free_keyval(key: *mut Int);

    PMPI_Topo_test(comm: Comm, kind: *mut Int);
    PMPI_Cartdim_get(comm: Comm, dimensions: *mut Int);
    PMPI_Cart_shift(comm: Comm, dimension: Int, distance: Int, below: *mut Int, above: *mut Int);
    PMPI_Graph_neighbors_count(comm: Comm, rank: Int, count: *mut Int);
    PMPI_Graph_neighbors(comm: Comm, rank: Int, count: Int, neighbors: *mut Int);
    PMPI_Dist_graph_neighbors_count(comm: Comm, sources: *mut Int, destinations: *mut Int, is_weighted: *mut Int);
    PMPI_Dist_graph_neighbors(comm: Comm, in_count: Int, sources: *mut Int, in_weights: *mut Int, out_count: Int, destinations: *mut Int, out_weights: *mut Int);

    PMPI_Group_size(group: Group, size: *mut Int);
    PMPI_Group_translate_ranks(from: Group, count: Int, ranks: *const Int, to: Group, translated: *mut Int);
    PMPI_Group_free(group: *mut Group);

    PMPI_Session_init(info: Info, handler: Errhandler, session: *mut Session);
    PMPI_Session_finalize(session: *mut Session);
    PMPI_Group_from_session_pset(session: Session, name: *const c_char, group: *mut Group);
    PMPI_Comm_create_from_group(group: Group, tag: *const c_char, info: Info, handler: Errhandler, new: *mut Comm);

    PMPI_Publish_name(name: *const c_char, info: Info, value: *const c_char);
    PMPI_Unpublish_name(name: *const c_char, info: Info, value: *const c_char);
    PMPI_Lookup_name(name: *const c_char, info: Info, value: *mut c_char);

    PMPI_Isend(buffer: *mut u8, count: Int, datatype: Datatype, to: Int, tag: Int, comm: Comm, request: *mut Request);
    PMPI_Issend(buffer: *mut u8, count: Int, datatype: Datatype, to: Int, tag: Int, comm: Comm, request: *mut Request);
    PMPI_Irecv(buffer: *mut u8, count: Int, datatype: Datatype, from: Int, tag: Int, comm: Comm, request: *mut Request);
    PMPI_Ibarrier(comm: Comm, request: *mut Request);
    PMPI_Ibcast(buffer: *mut u8, count: Int, datatype: Datatype, root: Int, comm: Comm, request: *mut Request);
    PMPI_Iallgather(own: *const u8, count: Int, datatype: Datatype, all: *mut u8, each: Int, each_type: Datatype, comm: Comm, request: *mut Request);
    PMPI_Ialltoall(own: *const u8, count: Int, datatype: Datatype, all: *mut u8, each: Int, each_type: Datatype, comm: Comm, request: *mut Request);
    PMPI_Test(request: *mut Request, is_done: *mut Int, status: Statuses);
    PMPI_Request_get_status(request: Request, is_done: *mut Int, status: Statuses);
    PMPI_Get_elements_x(status: Statuses, datatype: Datatype, count: *mut i64);
    PMPI_Test_cancelled(status: Statuses, is_cancelled: *mut Int);
}
