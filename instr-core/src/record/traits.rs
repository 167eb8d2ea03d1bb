//! The traits of the derives whose values go into records. `registry` has the others.

use super::{Identified, Structured};

/// A number that a container has, and that changes over time.
///
/// Implement it with [`#[derive(VariableType)]`](macro@crate::VariableType).
#[diagnostic::on_unimplemented(note = "put `#[derive(VariableType)]` on `{Self}`")]
pub trait VariableType: Identified {}

/// A state, event or variable type that containers of type `C` have.
#[diagnostic::on_unimplemented(
    message = "a `{C}` has no `{Self}`",
    label = "wrong container",
    note = "use a container of the type that `#[instr(on = …)]` names on `{Self}`, or remove that key"
)]
pub trait On<C>: Identified {}

/// Data that a state carries.
///
/// Implement it with [`#[derive(Extra)]`](macro@crate::Extra).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not extra data",
    note = "extra data is a struct with `#[derive(Extra)]`"
)]
pub trait Extra: Structured {}

/// A TI line of your own, for a replayer that knows it.
///
/// Implement it with [`#[derive(Action)]`](macro@crate::Action).
#[diagnostic::on_unimplemented(note = "put `#[derive(Action)]` on `{Self}`")]
pub trait Action: Structured {}

impl<T: Extra> Extra for &T {}
impl<T: Action> Action for &T {}
