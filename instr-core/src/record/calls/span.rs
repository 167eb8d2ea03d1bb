//! Spans of the `tracing` crate, as states.

use std::fmt;
use std::mem;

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
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::open_span::{Entry, OpenSpan, switch_back};
use crate::built_in::NamedStates;
use crate::record::{Handle, running, thread};
use crate::registry::{Registry, id_of};

/// A layer for `tracing-subscriber` that shows spans as states of the current container.
///
/// A state has its span's name, and its fields as extra data. It lasts from when the span is first
/// entered until it closes, so an instrumented future is one state however often it is polled.
/// If only its children keep a span from closing, its state ends when it was last left.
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
    open: Option<OpenSpan>,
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

    fn payload(&self, layout: LayoutId) -> Payload {
        let mut payload = Payload::default();
        payload.put_unsigned(Key::Layout, layout.0.into());
        for value in &self.0 {
            let value = value.as_deref().map_or(FieldValue::None, FieldValue::Text);
            payload.put(Key::Data, Value::Given(value));
        }
        payload
    }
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
            (mem::replace(&mut state.was_entered, true), state.open.as_mut().map(OpenSpan::enter))
        });
        let Some((was_entered, mut entry)) = entry else { return };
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
            entry = opened.as_ref().map(|open| Entry { lineage: open.lineage, resumes_in: None });
            if let Some(state) = span.extensions_mut().get_mut::<SpanState>() {
                state.open = opened;
            }
        }
        entry.into_iter().for_each(|entry| entry.switch_to(id));
    }

    fn on_exit(&self, id: &Id, context: Context<'_, S>) {
        switch_back(id);
        let Some(span) = context.span(id) else { return };
        // This may ask the user's clock function, so the extensions are not locked.
        let Some(exit) = with_open(&span, OpenSpan::leave).flatten() else { return };
        let stamp = exit.record();
        with_open(&span, |open| open.last_use = stamp);
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let Some(span) = context.span(&id) else { return };
        let state = span.extensions_mut().remove::<SpanState>();
        let ended = state.and_then(|SpanState { values, open, .. }| {
            let open = open?;
            let payload = open.layout.map(|layout| values.payload(layout)).unwrap_or_default();
            open.close(payload.bytes())
        });
        span.parent().and_then(|parent| with_open(&parent, |parent| parent.child_closed(ended)));
    }
}

/// Runs `work` on the state of a span that is recorded. Its extensions are locked meanwhile.
fn with_open<'a, S: LookupSpan<'a>, R>(
    span: &SpanRef<'a, S>,
    work: impl FnOnce(&mut OpenSpan) -> R,
) -> Option<R> {
    span.extensions_mut().get_mut::<SpanState>()?.open.as_mut().map(work)
}

/// Begins a span's state, unless a filter or a pause hides it.
fn open(container: Handle, metadata: &'static Metadata<'static>) -> Option<OpenSpan> {
    let session = container.session();
    let Callsite { site, value, layout } = (session.is_recording() && !session.is_paused())
        .then(|| callsite(&container, metadata))??;
    OpenSpan::begin(container, (site, value), layout)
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
