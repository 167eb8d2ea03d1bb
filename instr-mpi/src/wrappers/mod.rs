//! The `MPI_` functions that the program calls in place of its library's.

mod life;
mod table;

/// Defines the functions of the table's rows, which behave as the operation after `as`.
///
/// A row is `name / non-blocking name (parameters) status => shape(arguments);`. The word `status`
/// adds that last parameter, and the non-blocking form ends in a request instead. The shape is a
/// method of [`Call`](crate::calls::Call).
macro_rules! wrappers {
    (as $operation:tt: $($name:ident $(/ $started:ident)? ($($parameters:tt)*) $($status:ident)? => $shape:ident $arguments:tt;)*) => {$(
        wrappers!(@row $operation $name [$($started)?] ($($parameters)*) [$($status)?] $shape $arguments);
    )*};
    (@row $operation:tt $name:ident [$($started:ident)?] $parameters:tt $status:tt $shape:ident $arguments:tt) => {
        wrappers!(@function $operation $name $parameters $status [] $shape $arguments);
        $(wrappers!(@function $operation $started $parameters [] [request] $shape $arguments);)?
    };
    (@function $operation:tt $name:ident ($($parameter:ident: $type:ty),*) [$($status:ident)?] [$($request:ident)?] $shape:ident $arguments:tt) => {
        #[unsafe(no_mangle)]
        #[allow(unused_variables, unused_unsafe, reason = "rows differ in what they use")]
        unsafe extern "C" fn $name(
            $($parameter: $type,)*
            $($status: *mut mpi_sys::MPI_Status,)?
            $($request: *mut mpi_sys::MPI_Request,)?
        ) -> std::ffi::c_int {
            unsafe extern "C" {
                #[link_name = concat!("P", stringify!($name))]
                fn library(
                    $($parameter: $type,)*
                    $($status: *mut mpi_sys::MPI_Status,)?
                    $($request: *mut mpi_sys::MPI_Request,)?
                ) -> std::ffi::c_int;
            }
            // This only compiles if the row agrees with the library's header.
            let _ = [library, mpi_sys::$name];
            let call = $crate::calls::Call {
                site: $crate::site::site!($name as $operation),
                status: None$(.or(Some($status)))?.unwrap_or(std::ptr::null_mut()),
                request: None$(.or(Some($request)))?,
                library: move |status: *mut mpi_sys::MPI_Status| {
                    $(let $status = status;)?
                    // SAFETY: The arguments are the program's, but for a status that it ignores.
                    unsafe { library($($parameter,)* $($status,)? $($request,)?) }
                },
            };
            // SAFETY: A row gives its shape the arguments of this call.
            unsafe { call.$shape $arguments }
        }
    };
}
use wrappers;
