//! The statements that record one call: a static description, an entry and an exit.

use instr_common::Field;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::OFF;
use super::arguments::{Arguments, Flavor, State};
use super::body::Exits;
use super::fields::{FieldStatements, Timing};
use super::tokens::{borrowed, local, local_at, with_self_as};
use crate::color;

pub struct Call<'a> {
    pub arguments: &'a Arguments,
    pub field_statements: FieldStatements,
    /// What follows the module's path in that of the call site.
    path: &'a str,
    /// What `self` is called, where another macro has renamed it.
    pub receiver: Option<Ident>,
}

impl<'a> Call<'a> {
    pub fn new(arguments: &'a Arguments, path: &'a str, timing: Timing) -> Self {
        Self {
            arguments,
            field_statements: FieldStatements::new(arguments, timing),
            path,
            receiver: None,
        }
    }

    /// Statements that keep an operation's fields in the local `deferred`, if it needs them.
    pub fn early(&self) -> Option<TokenStream> {
        let (private, early) = (self.arguments.krate.private(), &self.field_statements.early);
        let [deferred, fields] = ["deferred", "fields"].map(local);
        (!early.is_empty()).then(|| match OFF {
            true => self.unreachable(early.clone()),
            false => quote! {
                let mut #deferred = #private::Deferred::SKIPPED;
                if #private::running() { let #fields = #deferred.gather(); #early };
            },
        })
    }

    /// Statements that begin the state, and leave it in the local `guard`, and the container that
    /// the attribute names in `entered`.
    pub fn entry(&self) -> TokenStream {
        let Self { arguments, field_statements, .. } = self;
        let (private, site, slot) = (arguments.krate.private(), self.site(), self.slot());
        let [guard, entered, fields] = ["guard", "entered", "fields"].map(local);
        let class = self.class();
        let is_timed = arguments.time.is_some() || arguments.end_time.is_some();
        let (statements, is_scope) = (&field_statements.entry, arguments.flavor == Flavor::Scope);
        let mut begin = if class.is_none() && statements.is_empty() && !is_timed {
            let begin = if is_scope { quote!(begin_scope) } else { quote!(begin) };
            quote!(#guard.#begin(&__INSTR_SITE, #slot);)
        } else if is_scope {
            quote! {
                if let #private::Some(mut #fields) = #guard.locate_scope(&__INSTR_SITE, #slot, #is_timed) {
                    #statements
                    #guard.enter_scope(&__INSTR_SITE, &mut #fields);
                }
            }
        } else {
            let class = class.unwrap_or(quote!(State));
            quote! {
                if let #private::Some(mut #fields) = #guard.locate(&__INSTR_SITE, #slot, #private::CallClass::#class, #is_timed) {
                    #statements
                    #guard.enter(#private::CallClass::#class, &mut #fields);
                }
            }
        };
        let (charge, charging) = (local("charge"), self.charging());
        begin.extend(charging.as_ref().map(|charging| quote!(#charge.set(#charging);)));
        if let Some(condition) = self.condition() {
            begin = quote!(if #condition { #begin });
        }
        let declare = arguments
            .container
            .as_ref()
            .map(|_| quote!(let mut #entered = #private::Entered::IDLE;));
        let enter = self.enter_container(&quote!(#entered));
        let declare_charge = charging.map(|_| quote!(let mut #charge = #private::Charged::IDLE;));
        self.renamed(quote! {
            #declare
            #declare_charge
            let mut #guard = #private::StateGuard::idle();
            if #private::running() {
                #site
                #enter
                #begin
            };
        })
    }

    /// Statements that end the state, given the locals `declared` and `result`.
    pub fn exit(&self, exits: Exits) -> Option<TokenStream> {
        let private = self.arguments.krate.private();
        let [guard, fields, outcome] = ["guard", "fields", "outcome"].map(local);
        let (exit, with_value, returned) =
            (&self.field_statements.exit, self.with_value(), Self::returned());
        match exits {
            Exits::Tail => None,
            Exits::Visible => Some(quote!(#guard.exit_as(#returned);)),
            Exits::Successful | Exits::All => Some(self.renamed(quote! {
                if let #private::Some(mut #fields) = #guard.exit_fields() {
                    #exit
                    let #outcome = #with_value;
                    #guard.exit(#outcome, &#fields);
                }
            })),
        }
    }

    /// An expression that gathers the fields that mention `ret`, and gives the call's `Outcome`.
    pub fn with_value(&self) -> TokenStream {
        let (private, returned) = (self.arguments.krate.private(), Self::returned());
        let ([value, outcome], with_value) =
            (["value", "outcome"].map(local), &self.field_statements.with_value);
        quote! {
            match #returned {
                #private::Ok(#value) => {
                    #with_value
                    #private::Outcome::Done
                }
                #private::Err(#outcome) => #outcome,
            }
        }
    }

    /// A statement that type-checks the expressions that don't mention `ret`, if there are any.
    pub fn checks(&self) -> Option<TokenStream> {
        let (private, FieldStatements { early, entry, exit, .. }) =
            (self.arguments.krate.private(), &self.field_statements);
        let typed = matches!(self.arguments.state, State::Typed(_)).then(|| self.slot());
        let values = typed.into_iter().chain(self.condition()).chain(self.charging());
        let enter = self.enter_container(&quote!({ #private::Entered::IDLE }));
        let checks = quote!(#enter #(let _ = #values;)* #entry #exit);
        let deferred = local("deferred");
        let declare =
            (!early.is_empty()).then(|| quote!(let #deferred = #private::Deferred::SKIPPED;));
        (!checks.is_empty()).then(|| self.unreachable(quote!(#declare #checks)))
    }

    /// A statement in which `statements` on the local `fields` never run.
    pub fn unreachable(&self, statements: TokenStream) -> TokenStream {
        let (private, fields) = (self.arguments.krate.private(), local("fields"));
        self.renamed(quote! {
            if false {
                let mut #fields = #private::Declared::<#private::Fields>::TYPE.never();
                let _ = { #statements };
                #private::not_reached();
            }
        })
    }

    /// The call site's entry in the registry, as the static `__INSTR_SITE`.
    fn site(&self) -> TokenStream {
        let Self { arguments, path, .. } = self;
        let (krate, private) = (&arguments.krate, arguments.krate.private());
        let place = quote!(
            ::core::concat!(::core::module_path!(), #path),
            ::core::file!(),
            ::core::line!()
        );
        let site = match (&arguments.state, arguments.flavor) {
            (State::Typed(_), _) => quote!(#private::Site::new(#place, #private::None)),
            // Most are of this kind, and every token costs the user's build some time.
            (State::Named { name, color: None, .. }, Flavor::State | Flavor::Scope) => {
                quote!(#private::plain_site(#place, #name))
            }
            (State::Named { name, color, .. }, flavor) => {
                let owner =
                    if flavor == Flavor::MpiCall { quote!(MpiState) } else { quote!(NamedStates) };
                let color = color::expand(*color, krate);
                let operation = krate.option(arguments.operation.map(|operation| operation.name));
                quote!(#private::Site::new(#place, #private::Some(#private::NamedState {
                    owner: <#private::#owner as #private::Described>::instr_info,
                    name: #name,
                    color: #color,
                    operation: #operation,
                })))
            }
        };
        let register = krate.register("INSTR_SITES");
        let named = matches!(arguments.state, State::Named { is_implicit: true, .. })
            .then(|| quote!(.named_after(&|| {})));
        let scope = (arguments.flavor == Flavor::Scope).then(|| quote!(.of_scope()));
        quote!(#register static __INSTR_SITE: #private::Site = #site #named #scope;)
    }

    /// Statements that leave the attribute's container in the local `container`, and enter it.
    fn enter_container(&self, entered: &TokenStream) -> Option<TokenStream> {
        let value = self.arguments.container.as_ref()?;
        let (container, value) = (self.container(), borrowed(value));
        Some(quote!(let #container = #value; #entered.enter(#container);))
    }

    /// An expression that charges the call's time to its category, and gives the guard.
    fn charging(&self) -> Option<TokenStream> {
        let (krate, category) =
            (&self.arguments.krate, borrowed(self.arguments.category.as_ref()?));
        Some(quote!(#krate::platform::Category::charge(#category)))
    }

    /// The local `container`, at which an error about the container points.
    fn container(&self) -> Ident {
        local_at("container", &self.arguments.container)
    }

    /// The state, as its slot or as a `ScopeState`.
    fn slot(&self) -> TokenStream {
        let (private, is_scope) =
            (self.arguments.krate.private(), self.arguments.flavor == Flavor::Scope);
        let value = match &self.arguments.state {
            State::Typed(value) => borrowed(value),
            _ if is_scope => return quote!(#private::ScopeState::Registered(&__INSTR_SITE.slot)),
            State::Named { .. } => return quote!(&__INSTR_SITE.slot),
        };
        let container = self.container();
        match (is_scope, &self.arguments.container) {
            (false, None) => quote!(#private::state_slot(#value)),
            (false, Some(_)) => quote!(#private::state_slot_on(#container, #value)),
            (true, None) => quote!(#private::scope_state(#value)),
            (true, Some(_)) => quote!(#private::scope_state_on(#container, #value)),
        }
    }

    /// Whether there is a state. An `#[mpi_call]` has one whatever its `when` says.
    fn condition(&self) -> Option<TokenStream> {
        let when =
            self.arguments.when.as_ref().filter(|_| self.arguments.flavor != Flavor::MpiCall)?;
        let wanted = local("wanted");
        Some(quote!({ let #wanted: ::core::primitive::bool = #when; #wanted }))
    }

    /// The variant of `CallClass` for an operation, or `None` for a call that is only a state.
    fn class(&self) -> Option<TokenStream> {
        let operation = self.arguments.operation?;
        // Work that declares no amount is measured, as the time between operations is.
        let is_measured = operation.name == "compute"
            && !self.arguments.sources.iter().any(|(field, _)| *field == Field::Flops);
        let class = if operation.is_collective() { quote!(Collective) } else { quote!(Operation) };
        (!is_measured).then_some(class)
    }

    fn returned() -> TokenStream {
        let [declared, result] = ["declared", "result"].map(local);
        quote!(#declared.returned(&#result).instr_value())
    }

    fn renamed(&self, statements: TokenStream) -> TokenStream {
        match &self.receiver {
            Some(receiver) => with_self_as(receiver, statements),
            None => statements,
        }
    }
}
