//! Serializes a checkpoint's entities and their history. A match with no room for entities writes nothing.

use serde::{Deserialize, Serialize};

use super::serialize::{StateReader, StateWriter};
use super::{Checkpoint, World};
use crate::entity::{EntityHistory, EntityTarget, PackedTransform};
use crate::invalid::Invalid;

/// How one index of the history differs from the tick before.
#[derive(Serialize, Deserialize)]
enum Change {
    Replaced(Option<EntityTarget>),
    /// Only the transform differs. Positions are relative to the old one, which keeps them short.
    Moved(PackedTransform),
}

impl World {
    pub(super) fn write_entities(&self, state: &Checkpoint, writer: &mut StateWriter<'_>) -> Option<()> {
        if state.entities().capacity() == 0 {
            return Some(());
        }
        let (counters, slots) = state.entities().saved();
        writer.write(&counters)?;
        writer.write_list(slots)?;

        let history = &self.entity_history;
        let ages = 0..self.settings.max_rewind_ticks();
        let ticks = ages.take_while(|&age| history.has_tick(state.tick - age)).count() as i64;
        writer.write(&ticks)?;
        for age in (0..ticks).rev() {
            let tick = state.tick - age;
            writer.write_list((0..history.capacity()).filter_map(|index| {
                let before = if age + 1 < ticks { history.target(tick - 1, index) } else { None };
                Some((index, Change::between(before, history.target(tick, index))?))
            }))?;
        }
        Some(())
    }

    /// Reads the entities into `state`, and returns their history.
    pub(super) fn read_entities(
        &self,
        state: &mut Checkpoint,
        reader: &mut StateReader<'_>,
    ) -> Result<EntityHistory, Invalid> {
        let mut history = self.settings.new_entity_history();
        let entities = &mut state.round_state.entities;
        if entities.capacity() == 0 {
            return Ok(history);
        }
        if !entities.restore_counters(reader.read("entities")?) {
            return Err(super::serialize::corrupt("entities"));
        }
        reader.read_list("entities", |(index, slot)| entities.restore_slot(index, slot))?;

        let max_ticks = self.settings.max_rewind_ticks();
        let ticks = reader.read_checked("entity history", |ticks| (0..=max_ticks).contains(ticks))?;
        let mut targets = vec![None; history.capacity()];
        for age in (0..ticks).rev() {
            reader.read_list("entity history", |(index, change): (usize, Change)| {
                let Some(target) = targets.get_mut(index) else { return false };
                *target = change.apply(*target);
                target.is_none_or(|target| target.id.index() == index)
            })?;
            history.record(state.tick - age, targets.iter().flatten().copied());
            history.build_grid(state.tick - age - 1);
        }
        Ok(history)
    }
}

impl Change {
    fn between(before: Option<&EntityTarget>, after: Option<&EntityTarget>) -> Option<Self> {
        match (before, after) {
            _ if before == after => None,
            (Some(before), Some(after))
                if *after == (EntityTarget { transform: after.transform, ..*before }) =>
            {
                let position = after.transform.position.wrapping_sub(before.transform.position);
                Some(Self::Moved(PackedTransform { position, ..after.transform }))
            }
            _ => Some(Self::Replaced(after.copied())),
        }
    }

    fn apply(self, before: Option<EntityTarget>) -> Option<EntityTarget> {
        match self {
            Self::Replaced(target) => target,
            Self::Moved(moved) => {
                let before = before?;
                let position = before.transform.position.wrapping_add(moved.position);
                Some(EntityTarget { transform: PackedTransform { position, ..moved }, ..before })
            }
        }
    }
}
