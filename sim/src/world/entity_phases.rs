//! The parts of a tick that concern entities: publishing them, and the rules' calls about them.

use super::rules_dispatch::RulesDispatch;
use super::{BulletSource, SentTargetFn};
use crate::bullets::Hit;
use crate::entity::{Entities, EntityHistory, EntityWound};
use crate::event::Event;
use crate::time::Tick;

/// Stores this tick's targets in the history, exactly as clients receive them. In a replay, `sent_target` gives
/// those that were sent before a rollback.
pub(super) fn record_targets(
    tick: Tick,
    entities: &Entities,
    sent_target: Option<SentTargetFn<'_>>,
    history: &mut EntityHistory,
) {
    match sent_target {
        None => history.record(tick, entities.targets()),
        Some(sent_target) => {
            let target = |index| entities.published(index).and_then(|published| published.state.target());
            history
                .record(tick, (0..history.capacity()).filter_map(|index| sent_target(index, target(index))));
        }
    }
    history.build_grid(tick - 1);
}

impl RulesDispatch<'_> {
    /// Destroys the entities that have fallen out of the map, reports this tick's bounces, and applies `hits`.
    pub(super) fn update_entities(&mut self, hits: &[Hit]) {
        self.call(|_, _| ());
        for index in 0..self.game.round_state.entities.bounces.len() {
            let bounce = self.game.round_state.entities.bounces[index];
            if self.game.entity(bounce.entity).is_some() {
                self.call(|rules, game| rules.entity_bounced(game, &bounce));
            }
        }
        for hit in hits {
            self.apply_entity_hit(hit);
        }
    }

    /// Removes the first entity that is waiting to be destroyed, and tells the rules. Returns false if there is none.
    pub(super) fn destroy_next_entity(&mut self) -> bool {
        let entities = &mut self.game.round_state.entities;
        let Some(&(id, attacker)) = entities.doomed.first() else { return false };
        let record = entities.remove(id).expect("removing an entity takes it off the list");
        self.rules.entity_destroyed(&mut self.game, &record.entity(), attacker);
        true
    }

    /// Deals a hit's damage, unless the entity has gone, the round is over or the rules reject the hit.
    fn apply_entity_hit(&mut self, hit: &Hit) {
        let id = self.game.round_state.entities.at(hit.target.0.into()).map(|record| record.state.id);
        let Some(entity) = id.filter(|id| id.life() == hit.life && !self.game.is_round_over()) else {
            return;
        };
        let (source, shooter) = self.source_and_owner(hit.shot);
        let wound = EntityWound {
            shooter,
            tag: source.tag(),
            ammo: hit.ammo,
            entity,
            hitbox: hit.hitbox,
            point: hit.point,
            energy_j: hit.energy_j,
            damage: hit.damage * self.settings.damage_scale,
        };
        let Some(damage) = self.call(|rules, game| rules.entity_damage(game, &wound)) else { return };
        self.call(|_, game| {
            // The rules may have removed the entity in response to this hit, which still counts.
            let damage = game.hurt_entity(entity, damage, shooter).unwrap_or(0);
            if let BulletSource::Weapon(shot) = source {
                let Hit { hitbox, point, .. } = *hit;
                let pellet = hit.shot.pellet;
                game.events.push(Event::EntityHit { shooter, shot, entity, hitbox, damage, pellet, point });
            }
        });
    }
}
