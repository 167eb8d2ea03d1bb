//! Gives a function its short name back, in a trace that has no other state of that name.

use rustc_hash::FxHashMap;

use crate::model::{Catalog, Color, IdVec, TypeId, ValueDef, ValueId};

/// `is_used` tells which values the trace shows, on any of its ranks.
pub(super) fn shorten_names(catalog: &mut Catalog, is_used: &IdVec<ValueId, bool>) {
    let key = |value: &ValueDef| -> (TypeId, String) {
        (value.owner, value.short_name.as_ref().unwrap_or(&value.name).clone())
    };
    let mut used_namesakes = FxHashMap::default();
    for (_, value) in catalog.values.iter().filter(|(_, value)| value.short_name.is_some()) {
        used_namesakes.insert(key(value), 0);
    }
    for (_, value) in catalog.values.iter().filter(|&(id, _)| is_used[id]) {
        used_namesakes.entry(key(value)).and_modify(|count| *count += 1);
    }
    for (id, &is_used) in is_used.iter() {
        let value = &mut catalog.values[id];
        if used_namesakes.get(&key(value)) != Some(&1) {
            continue;
        }
        if !is_used {
            // A Paje file must not define one name twice.
            value.on_demand = true;
        } else if let Some(short_name) = value.short_name.take() {
            if value.color == Color::for_name(&value.name) {
                value.color = Color::for_name(&short_name);
            }
            value.name = short_name;
        }
    }
}

/// Does the same for one rank, which learns from the others what they show. All ranks must call it.
#[cfg(feature = "parquet")]
pub(crate) fn shorten_names_with_others(
    catalog: &mut Catalog,
    is_used: Option<IdVec<ValueId, bool>>,
    ranks: &mut dyn crate::transport::Transport,
) -> std::io::Result<()> {
    use std::collections::BTreeSet;

    let mut is_used = is_used.unwrap_or_else(|| catalog.values.map(|_| false));
    let used = catalog.values.iter().filter(|&(id, _)| is_used[id]);
    let question = Vec::from_iter(used.map(|(_, value)| &*value.name)).join("\0");
    let reply = ranks.ask(crate::model::WorldRank(0), question.into(), |questions| {
        let all = BTreeSet::from_iter(questions.iter().flat_map(|it| it.split(|&byte| byte == 0)));
        Ok(vec![Vec::from_iter(all).join(&0); questions.len()])
    })?;
    let names = BTreeSet::from_iter(reply.split(|&byte| byte == 0));
    catalog.values.iter().for_each(|(id, it)| is_used[id] |= names.contains(it.name.as_bytes()));
    shorten_names(catalog, &is_used);
    Ok(())
}
