//! The functions that the program calls in place of its library's.

#[cfg(wraps_dlsym)]
mod dlsym;
pub mod entry;
#[cfg(target_pointer_width = "64")]
mod imports;
mod life;
#[cfg(target_pointer_width = "64")]
mod new_threads;
mod operators;
mod probe;
mod table;
#[cfg(target_pointer_width = "64")]
mod weak;

/// Defines the functions of the table's rows, which behave as the operation after `as`.
///
/// A row is `name / non-blocking name / persistent name (parameters) status => shape(arguments);`.
///
/// - The word `status` adds that last parameter. The non-blocking form ends in a request instead,
///   and the persistent form in the parameters after `init`, and a request.
/// - A function with a parameter of the type `Count` or `Counts` also gets its large-count form,
///   such as `MPI_Send_c`, which has the same state.
/// - The shape is a method of [`Call`](crate::calls::Call).
macro_rules! wrappers {
    (as $operation:tt: $($rows:tt)*) => {
        wrappers!(as $operation, init(): $($rows)*);
    };
    (as $operation:tt, init $init:tt: $(
        $name:ident $(/ $started:ident)* ($($parameters:tt)*) $($status:ident)? => $shape:ident $arguments:tt;
    )*) => {$(
        wrappers!(@function $operation $name ($($parameters)*) [$($status)?] [Blocking] $shape $arguments);
        wrappers!(@started $operation [$($started)*] ($($parameters)*) $init $shape $arguments);
    )*};

    (@started $operation:tt [] $($rest:tt)*) => {};
    (@started $operation:tt [$name:ident] ($($parameters:tt)*) $init:tt $shape:ident $arguments:tt) => {
        wrappers!(@function $operation $name ($($parameters)*, request: Requests) [] [Nonblocking(request)] $shape $arguments);
    };
    (@started $operation:tt [$started:ident $name:ident] ($($parameters:tt)*) ($($init:tt)*) $shape:ident $arguments:tt) => {
        wrappers!(@started $operation [$started] ($($parameters)*) () $shape $arguments);
        const _: () = {
            fn start() -> &'static instr_core::__private::Site {
                $crate::site::site!(MPI_Start like $started as $operation)
            }
            wrappers!(@function no_action $name ($($parameters)*, $($init)* request: Requests) [] [Persistent(request, start())] $shape $arguments);
        };
    };

    (@function $operation:tt $name:ident ($($parameter:ident: $type:ident),*) $status:tt $form:tt $shape:ident $arguments:tt) => {
        const _: () = {
            fn site() -> &'static instr_core::__private::Site {
                $crate::site::site!($name as $operation)
            }
            wrappers!(@export stringify!($name), ($($parameter: $type),*) $status $form $shape $arguments);
            wrappers!(@if_counted [$($type)*] const _: () = {
                #[allow(dead_code, reason = "rows differ in what they use")]
                type Count = i64;
                #[allow(dead_code, reason = "rows differ in what they use")]
                type Counts = *const i64;
                wrappers!(@export concat!(stringify!($name), "_c"), ($($parameter: $type),*) $status $form $shape $arguments);
            };);
        };
    };

    (@if_counted [] $item:item) => {};
    (@if_counted [Count $($types:ident)*] $item:item) => { $item };
    (@if_counted [Counts $($types:ident)*] $item:item) => { $item };
    (@if_counted [$other:ident $($types:ident)*] $item:item) => { wrappers!(@if_counted [$($types)*] $item); };

    (@export $name:expr, ($($parameter:ident: $type:ident),*) [$($status:ident)?] [$($form:tt)*] $shape:ident $arguments:tt) => {
        export!($name, |next, caller, $($parameter: $type),* $(, $status: Statuses)?| {
            let probe = $crate::wrappers::probe::Probe::begin();
            let status = None$(.or(Some($status)))?.unwrap_or(Statuses::NONE);
            let library = &mut |_status: Statuses| {
                $(let $status = _status;)?
                // SAFETY: The arguments are the program's, apart from a status that it ignores.
                probe.around_library(|| unsafe { next($($parameter,)* $($status)?) })
            };
            let Some(rank) = $crate::run::rank() else { return library(status) };
            $crate::threads::ensure_row(rank);
            let form = $crate::calls::Form::$($form)*;
            let call = $crate::calls::Call { rank, caller, function: site(), form, status, library };
            #[allow(unused_unsafe, reason = "some shapes read no argument")]
            // SAFETY: A row gives its shape the arguments of this call.
            let code = unsafe { call.$shape $arguments };
            probe.end(rank);
            code
        });
    };
}
use wrappers;
