//! Where a view draws each player, and where its bullets find them.

use tickshot_sim::history::interpolate_figure;
use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::Figure;
use tickshot_sim::time::{Tick, View};

use super::{ViewState, drawn_map};
use crate::client::{Presence, Smoothing};
use crate::protocol::snapshot::roster::Roster;

/// Each player as drawn by a chasing mode of [`Smoothing`].
pub(super) struct ChasedFigures {
    figures: Vec<Option<Figure>>,
    /// The snapshot that they last moved toward.
    tick: Tick,
}

impl ChasedFigures {
    /// A player who is hidden only between two frames must not be chased from where they were last drawn.
    pub fn forget_hidden(&mut self, roster: &Roster) {
        for player in (roster.alive - roster.known).iter() {
            self.figures[player.index()] = None;
        }
    }

    fn get(&self, player: PlayerId) -> Option<Figure> {
        *self.figures.get(player.index())?
    }
}

impl ViewState {
    /// Moves the players toward the newest snapshot for `elapsed_subticks`. They are drawn there, and not between
    /// snapshots, until [`Self::stop_chasing`].
    pub fn chase(&mut self, smoothing: Smoothing, elapsed_subticks: i64) {
        let tick = self.snapshots.newest;
        let Some(newest) = self.snapshots.get(tick) else { return };
        let mover_time = self.mover_time();
        let map = drawn_map(&self.assets, &self.movers, self.view, self.door_predictor);
        let chased = self
            .chased
            .get_or_insert_with(|| ChasedFigures { figures: vec![None; newest.poses.len()], tick });
        chased.tick = tick;
        smoothing.chase(&mut chased.figures, &newest.poses, elapsed_subticks, &self.assets, map, mover_time);
    }

    pub fn stop_chasing(&mut self) {
        self.chased = None;
    }

    /// Returns the state of `player` during `view`. A chasing mode follows the newest snapshot instead.
    pub fn presence_during(&self, player: PlayerId, view: View) -> Presence {
        let Some(chased) = &self.chased else { return self.snapshots.presence(player, view) };
        if chased.get(player).is_some() {
            return Presence::Visible;
        }
        match self.snapshots.presence(player, View::at(chased.tick.moment())) {
            // A snapshot that arrived after this frame has hidden the player.
            Presence::Visible => Presence::Hidden,
            presence => presence,
        }
    }

    /// Returns `player` in world space, as drawn in this frame.
    pub fn drawn_figure(&self, player: PlayerId) -> Option<Figure> {
        let (from, to) = match &self.chased {
            Some(chased) => (chased.get(player)?, None),
            None => self.snapshots.figures(player, self.view)?,
        };
        let weight = self.view.weight(self.view.at);
        Some(interpolate_figure(&from, to.as_ref(), weight, self.drawn_map(), self.mover_time()))
    }

    /// Returns `player` at `view`, as a target for local bullets. A player who rides the same mover in both
    /// snapshots stays relative to that mover.
    pub(super) fn target_figure(&self, player: PlayerId, view: View) -> Option<Figure> {
        if let Some(chased) = &self.chased {
            return chased.get(player);
        }
        let (from, to) = self.snapshots.figures(player, view)?;
        let Some(to) = to else { return Some(from) };
        if !from.is_continuous_with(&to) || view.to <= view.from {
            return Some(from);
        }
        let weight = view.weight(view.at);
        if to.riding == from.riding {
            Some(from.blend(&to, weight))
        } else {
            Some(interpolate_figure(&from, Some(&to), weight, self.drawn_map(), self.mover_time()))
        }
    }
}
