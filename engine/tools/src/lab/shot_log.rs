//! Compares the hits that a client predicted for each of its shots with those that the server confirmed.
//!
//! Shot numbers wrap around, so a number refers to the latest shot that had it.

use std::time::Duration;

use glam::Vec3;
use tickshot::client::Event;
use tickshot::{EntityId, PlayerId, ShotNumber};

use super::measurements::Mean;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Target {
    Player(PlayerId),
    Entity(EntityId),
}

/// A victim, and the index of the limb that was hit.
type LimbHit = (Target, u8);

#[derive(Default)]
struct LoggedShot {
    fired_at: Duration,
    seen: Vec<LimbHit>,
    confirmed: Vec<(LimbHit, Vec3)>,
}

impl LoggedShot {
    /// Returns whether both ends have the same hits. A shot can have several, because a bullet can pass through one
    /// limb into another and a shell has many pellets.
    fn agrees(&self) -> bool {
        let mut seen = self.seen.clone();
        let mut confirmed: Vec<_> = self.confirmed.iter().map(|&(hit, _)| hit).collect();
        seen.sort_unstable();
        confirmed.sort_unstable();
        seen == confirmed
    }
}

/// Counts of shots by where they hit: on the client, on the server, or identically on both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct HitCounts {
    pub seen: u64,
    pub confirmed: u64,
    pub agreed: u64,

    pub hit_on_either_end: u64,
}

impl HitCounts {
    pub fn of<'a>(logs: impl IntoIterator<Item = &'a ShotLog>) -> Self {
        let mut counts = Self::default();
        for shot in logs.into_iter().flat_map(|shot_log| &shot_log.shots) {
            let seen = !shot.seen.is_empty();
            let confirmed = !shot.confirmed.is_empty();
            counts.seen += u64::from(seen);
            counts.confirmed += u64::from(confirmed);
            counts.agreed += u64::from(seen && shot.agrees());
            counts.hit_on_either_end += u64::from(seen || confirmed);
        }
        counts
    }

    pub fn agreement(&self) -> Option<f64> {
        if self.hit_on_either_end > 0 {
            Some(self.agreed as f64 / self.hit_on_either_end as f64)
        } else {
            None
        }
    }
}

/// Every shot that one client has fired, with the server's answers.
#[derive(Default)]
pub(super) struct ShotLog {
    shots: Vec<LoggedShot>,
    newest: ShotNumber,
    /// The server has answered this many shots, in order.
    answered: usize,
    pub refused: u64,
    pub misplaced: u64,
    pub hits_taken: u64,
    pub confirm_delay_ms: Mean,
}

impl ShotLog {
    /// Records an event that the client of player `me` produced at `now`.
    pub fn handle_event(&mut self, event: &Event, me: PlayerId, now: Duration) {
        match *event {
            Event::Fired { shot: Some(number), .. } => self.on_fired(number, now),
            Event::HitSeen { shot, victim, limb, .. } => {
                self.on_hit_seen(shot, (Target::Player(victim), limb))
            }
            Event::EntityHitSeen { shot, entity, hitbox, .. } => {
                self.on_hit_seen(shot, (Target::Entity(entity), hitbox))
            }
            Event::EntityHit { shot, entity, hitbox, .. } => {
                self.on_hit_confirmed(shot, (Target::Entity(entity), hitbox), Vec3::ZERO)
            }
            Event::Hit(hit) if hit.shooter == Some(me) => {
                self.on_hit_confirmed(hit.shot, (Target::Player(hit.victim), hit.limb), hit.point)
            }
            Event::Hit(_) => self.hits_taken += 1,
            Event::ShotAccepted(number) => self.on_answer(number, now),
            Event::ShotRefused(number, _) => {
                self.refused += 1;
                self.on_answer(number, now);
            }
            _ => {}
        }
    }

    pub fn shots(&self) -> u64 {
        self.shots.len() as u64
    }

    pub fn unanswered(&self) -> u64 {
        (self.shots.len() - self.answered) as u64
    }

    fn index_of(&self, number: ShotNumber) -> Option<usize> {
        self.shots.len().checked_sub(1 + usize::from(self.newest.0.wrapping_sub(number.0)))
    }

    fn on_fired(&mut self, number: ShotNumber, now: Duration) {
        self.newest = number;
        self.shots.push(LoggedShot { fired_at: now, ..LoggedShot::default() });
    }

    fn on_hit_seen(&mut self, number: ShotNumber, hit: LimbHit) {
        if let Some(index) = self.index_of(number) {
            self.shots[index].seen.push(hit);
        }
    }

    fn on_hit_confirmed(&mut self, number: ShotNumber, hit: LimbHit, point: Vec3) {
        match self.index_of(number).map(|index| &mut self.shots[index].confirmed) {
            // Hits on an entity or a hidden player have no point, so two pellets may give the same values.
            Some(confirmed) if point == Vec3::ZERO || !confirmed.contains(&(hit, point)) => {
                confirmed.push((hit, point))
            }
            _ => self.misplaced += 1,
        }
    }

    fn on_answer(&mut self, number: ShotNumber, now: Duration) {
        if self.index_of(number) == Some(self.answered) {
            self.confirm_delay_ms.add((now - self.shots[self.answered].fired_at).as_secs_f64() * 1e3);
            self.answered += 1;
        } else {
            self.misplaced += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEAD: LimbHit = (Target::Player(PlayerId(1)), 0);
    const ARM: LimbHit = (Target::Player(PlayerId(1)), 4);
    const OTHER_HEAD: LimbHit = (Target::Player(PlayerId(2)), 0);

    #[test]
    fn shot_agrees_only_if_both_ends_hit_the_same_player_and_limb_even_when_numbers_wrap() {
        let cases: [(&[LimbHit], &[LimbHit]); 7] = [
            (&[HEAD], &[HEAD]),
            (&[HEAD], &[ARM]),
            (&[HEAD], &[OTHER_HEAD]),
            (&[HEAD], &[]),
            (&[], &[HEAD]),
            (&[], &[]),
            (&[ARM, HEAD], &[ARM]),
        ];
        let number = |index: usize| ShotNumber(65_533_u16.wrapping_add(index as u16));
        let mut shot_log = ShotLog::default();
        for index in 0..cases.len() {
            shot_log.on_fired(number(index), Duration::ZERO);
        }
        for (index, (seen, confirmed)) in cases.into_iter().enumerate() {
            for &hit in seen {
                shot_log.on_hit_seen(number(index), hit);
            }
            for &hit in confirmed {
                shot_log.on_hit_confirmed(number(index), hit, Vec3::ZERO);
            }
        }
        assert_eq!(
            HitCounts::of([&shot_log]),
            HitCounts { seen: 5, confirmed: 5, agreed: 1, hit_on_either_end: 6 }
        );
    }

    #[test]
    fn duplicated_early_and_missing_events_are_counted() {
        let mut shot_log = ShotLog::default();
        for number in 0..4 {
            shot_log.on_fired(ShotNumber(number), Duration::ZERO);
        }
        for number in [0, 0, 2, 1] {
            shot_log.on_answer(ShotNumber(number), Duration::ZERO);
        }
        for _ in 0..2 {
            shot_log.on_hit_confirmed(ShotNumber(0), HEAD, Vec3::ONE);
        }
        assert_eq!((shot_log.misplaced, shot_log.unanswered()), (3, 2));
    }
}
