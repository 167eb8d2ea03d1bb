//! Spans of the `tracing` crate, as states.

use std::cell::RefCell;
use std::fmt;
use std::mem::{self, ManuallyDrop};

use instr_trace::journal::{Key, Payload, Value};
use instr_trace::model::{
    Color, Definition, FieldDef, FieldKind, FieldValue, LayoutDef, LayoutId, SiteId, ValueId,
};
use rustc_hash::FxHashMap;
use tracing_core::callsite::Identifier;
use tracing_core::field::{Field, Visit};
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

use super::open::OpenCall;
use crate::built_in::NamedStates;
use crate::record::thread::{self, Lineage};
use crate::record::{Handle, Outcome, running};
use crate::registry::{Registry, id_of};

/// A layer for `tracing-subscriber` that shows spans as states of the current container.
///
/// A state has its span's name, and its fields as extra data. It lasts from when the span is first
/// entered until it closes, so an instrumented future is one state however often it is polled.
/// Filters go by the span's target. It needs the feature `tracing`.
///
/// ```
/// use tracing_subscriber::layer::SubscriberExt;
///
/// let subscriber = tracing_subscriber::registry().with(instr_core::TracingLayer::new());
/// let ((), trace) = instr_core::capture(|| {
///     tracing::subscriber::with_default(subscriber, || tracing::info_span!("load").in_scope(|| {}));
/// });
/// assert_eq!(trace.state_names(), ["load"]);
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TracingLayer {}

impl TracingLayer {
    /// A layer that records while a tracer runs, and does nothing otherwise.
    pub fn new() -> Self {
        Self {}
    }
}

/// How a tracer knows the place that a span comes from.
#[derive(Clone, Copy)]
struct Callsite {
    site: SiteId,
    value: ValueId,
    layout: Option<LayoutId>,
}

/// A tracer's call sites. `None` is one that its filter hides.
#[derive(Default)]
pub(crate) struct Callsites {
    known: FxHashMap<Identifier, Option<Callsite>>,
    layouts: u32,
}

/// What is kept with a span that began under a tracer.
struct SpanState {
    values: Values,
    /// From its first entry on, if it is recorded.
    open: Option<Open>,
    was_entered: bool,
}

/// A span's fields as text, by index. Formatting runs the user's code, which may look at the span,
/// so it must be done before the span's extensions are locked.
struct Values(Vec<Option<String>>);

impl Values {
    fn format(metadata: &Metadata<'_>, record: impl FnOnce(&mut dyn Visit)) -> Self {
        let mut values = Self(vec![None; metadata.fields().len()]);
        record(&mut values);
        values
    }
}

struct Open {
    call: ManuallyDrop<OpenCall>,
    container: Handle,
    lineage: Lineage,
    layout: Option<LayoutId>,
}

thread_local! {
    /// The spans that the thread is in, each with the lineage that it interrupted.
    static ENTERED: RefCell<Vec<(Id, Lineage)>> = const { RefCell::new(Vec::new()) };
}

/// Does nothing when the thread ends, or in an allocator that `work` itself has called.
fn with_entered(work: impl FnOnce(&mut Vec<(Id, Lineage)>)) {
    _ = ENTERED.try_with(|entered| entered.try_borrow_mut().map(|mut entered| work(&mut entered)));
}

impl Visit for Values {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if let Some(slot) = self.0.get_mut(field.index()) {
            _ = fmt::write(slot.insert(String::new()), format_args!("{value:?}"));
        }
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for TracingLayer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(span) = running().then(|| context.span(id)).flatten() {
            let values = Values::format(span.metadata(), |visitor| attributes.record(visitor));
            span.extensions_mut().replace(SpanState { values, open: None, was_entered: false });
        }
    }

    fn on_record(&self, id: &Id, record: &Record<'_>, context: Context<'_, S>) {
        let span = context.span(id).filter(|span| span.extensions().get::<SpanState>().is_some());
        let Some(span) = span else { return };
        let Values(new) = Values::format(span.metadata(), |visitor| record.record(visitor));
        if let Some(state) = span.extensions_mut().get_mut::<SpanState>() {
            let changed = state.values.0.iter_mut().zip(new).filter(|(_, new)| new.is_some());
            changed.for_each(|(value, new)| *value = new);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id) else { return };
        let entry = span.extensions_mut().get_mut::<SpanState>().map(|state| {
            (mem::replace(&mut state.was_entered, true), state.open.as_ref().map(|it| it.lineage))
        });
        let Some((was_entered, mut lineage)) = entry else { return };
        if !was_entered {
            // A task that was spawned inside a span runs on a thread that may have no container.
            let inherited = || {
                span.scope().skip(1).find_map(|outer| {
                    Some(outer.extensions().get::<SpanState>()?.open.as_ref()?.container.clone())
                })
            };
            // This may ask the user's clock function, so the extensions are not locked.
            let container = crate::current().into_handle().or_else(inherited);
            if container.is_none() {
                thread::with(|thread| thread.count_stray(SiteId::UNKNOWN));
            }
            let opened = container.and_then(|container| open(container, span.metadata()));
            lineage = opened.as_ref().map(|open| open.lineage);
            if let Some(state) = span.extensions_mut().get_mut::<SpanState>() {
                state.open = opened;
            }
        }
        let Some(lineage) = lineage else { return };
        with_entered(|entered| {
            let interrupted =
                thread::with(|thread| mem::replace(&mut thread.task.lineage, lineage));
            entered.extend(interrupted.map(|lineage| (id.clone(), lineage)));
        });
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        with_entered(|entered| {
            let Some(index) = entered.iter().rposition(|(other, _)| other == id) else { return };
            let (_, interrupted) = entered.remove(index);
            // Spans may be left in any order.
            match entered.get_mut(index) {
                Some((_, inner)) => *inner = interrupted,
                None => _ = thread::with(|thread| thread.task.lineage = interrupted),
            }
        });
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let state = context.span(&id).and_then(|span| span.extensions_mut().remove::<SpanState>());
        let Some(SpanState { values, open: Some(mut open), .. }) = state else { return };
        let mut payload = Payload::default();
        if let Some(layout) = open.layout {
            payload.put_unsigned(Key::Layout, layout.0.into());
            for value in &values.0 {
                payload.put(
                    Key::Data,
                    Value::Given(value.as_deref().map_or(FieldValue::None, FieldValue::Text)),
                );
            }
        }
        open.call.exit(Some(Outcome::Done), payload.bytes());
    }
}

/// Begins a span's state, as a task of its own inside whatever the thread is running.
fn open(container: Handle, metadata: &'static Metadata<'static>) -> Option<Open> {
    let session = container.session();
    let Callsite { site, value, layout } = (session.is_recording() && !session.is_paused())
        .then(|| callsite(&container, metadata))??;
    thread::with(|thread| {
        let inside = thread.task.lineage.child(true);
        let outside = mem::replace(&mut thread.task.lineage, inside);
        let call = OpenCall::begin_on(thread, &container, site, value);
        let lineage = mem::replace(&mut thread.task.lineage, outside);
        Open { call, container, lineage, layout }
    })
}

fn callsite(container: &Handle, metadata: &'static Metadata<'static>) -> Option<Callsite> {
    let (session, name, target) = (container.session(), metadata.name(), metadata.target());
    session.declare(|declared| {
        if let Some(&known) = declared.tables.spans.known.get(&metadata.callsite()) {
            return known;
        }
        let shown = session
            .shows_name(name, target)
            .then(|| declared.value(id_of::<NamedStates>(), name, || Color::for_name(name)));
        let callsite = shown.flatten().map(|value| {
            let site = declared.site(
                target,
                metadata.file().unwrap_or_default(),
                metadata.line().unwrap_or_default(),
            );
            let fields = metadata
                .fields()
                .iter()
                .map(|field| FieldDef { name: field.name().into(), kind: FieldKind::Text });
            let layout = (!metadata.fields().is_empty()).then(|| {
                declared.define(Definition::Layout(LayoutDef {
                    name: name.into(),
                    on_demand: true,
                    fields: fields.collect(),
                }));
                declared.tables.spans.layouts += 1;
                LayoutId(
                    Registry::get().catalog.layouts.len() as u32 + declared.tables.spans.layouts
                        - 1,
                )
            });
            Callsite { site, value, layout }
        });
        declared.tables.spans.known.insert(metadata.callsite(), callsite);
        callsite
    })?
}
