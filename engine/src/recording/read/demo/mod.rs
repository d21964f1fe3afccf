//! [`Demo`], which plays a recording into a [`WorldView`].
//!
//! ```text
//! event log ─► read_ahead ─┬─► shots, hits, deaths, chat, names, movers ─┐
//!                          └─► stored states ─┐                          ├─► playback ─► view
//! input log ─► resimulation ──────────────────┴─► frames ────────────────┘
//! ```

mod frames;
mod index;
mod match_state;
mod playback;
mod read_ahead;
mod resimulation;
mod shared_file;
mod view_lead;

use std::fs::File;
use std::io::{Read, Seek};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tickshot_sim::input::PlayerId;
use tickshot_sim::invalid::Invalid;
use tickshot_sim::rules::Rulebook;
use tickshot_sim::time::{Moment, SUBTICKS, TICK_HZ, TICK_NS, Tick};

use self::index::Index;
use self::match_state::Occupant;
use self::playback::{Playback, Recording};
use self::resimulation::Resimulation;
use self::shared_file::SharedFile;
use crate::client::events::EventQueue;
use crate::client::view::{ViewParams, ViewState};
use crate::client::{Event, Flying, WorldView};
use crate::clock::subticks_in;
use crate::protocol::message::Name;
use crate::recording::{Header, ReadError, Reader};

/// A frame that would play more than this seeks instead, which takes less time.
const MAX_STEP: Duration = Duration::from_secs(20);
/// The highest rewind cap that a server allows.
const MAX_REWIND_MS: u32 = 1_000;

/// Plays a recording, for a game to draw as it would draw a live match.
///
/// A demo re-simulates the match where it can, which gives every tick exactly. Otherwise it plays the stored states,
/// of which there are 16 a second. A file that is truncated or damaged plays as far as it can be read.
///
/// ```no_run
/// use std::time::Duration;
/// use tickshot::{PlayerId, recording::Demo};
///
/// let mut demo = Demo::open("match.rec", None)?;
/// demo.follow(Some(PlayerId(0)));
/// demo.seek(Duration::from_secs(90));
/// while !demo.is_paused() {
///     demo.update(Duration::from_millis(16));
///     while let Some(event) = demo.poll_event() {
///         println!("{event:?}");
///     }
///     println!("{} players are alive", demo.world_view().others().count());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Demo {
    recording: Recording,
    /// This is `None` if the file has nothing to play.
    playback: Option<Playback>,
    view: ViewState,
    events: EventQueue,
    time: Duration,
    speed: f32,
    is_paused: bool,
    following: Option<PlayerId>,
}

impl Demo {
    /// The speeds at which a demo can play, as multiples of real time.
    pub const SPEEDS: RangeInclusive<f32> = 0.01..=64.0;

    /// Opens the recording at `path`, as [`Self::new`] does.
    pub fn open(path: impl AsRef<Path>, rules: Option<Rulebook>) -> Result<Self, ReadError> {
        Self::new(File::open(path).map_err(ReadError::Io)?, rules)
    }

    /// Opens a recording, and reads it once to index it. The demo is at its start, is playing, and follows nobody.
    ///
    /// If the match was played with a game's own rules, pass them as `rules` to have it re-simulated. Their state does
    /// not matter.
    pub fn new(
        source: impl Read + Seek + Send + 'static,
        rules: Option<Rulebook>,
    ) -> Result<Self, ReadError> {
        let file = SharedFile::new(source);
        let mut reader = Reader::new(file.clone())?;
        let assets = Arc::new(reader.assets()?);
        let cap_ms = reader.header.rewind_cap_ms.unwrap_or(0).min(MAX_REWIND_MS);
        let max_rewind_ticks = i64::from(cap_ms) * TICK_HZ / 1_000 + 1;
        let index = Index::build(&mut reader, max_rewind_ticks * SUBTICKS);
        let resimulation = Resimulation::new(&file, &reader, &assets, rules);
        let header = reader.header;
        let start = index.first;
        let params = ViewParams {
            max_players: header.max_players,
            rules: Name::new(&header.rules),
            local_player: None,
            flying: Flying::All,
            start,
        };
        let mut demo = Self {
            view: ViewState::new(assets.clone(), params),
            recording: Recording { file, header, assets, index, resimulation, max_rewind_ticks },
            playback: None,
            events: EventQueue::default(),
            time: Duration::ZERO,
            speed: 1.0,
            is_paused: false,
            following: None,
        };
        demo.playback = Playback::new(&mut demo.recording, &mut demo.view, start, None);
        demo.play();
        Ok(demo)
    }

    /// Returns the match as it is to be drawn now.
    pub fn world_view(&self) -> WorldView<'_> {
        self.view.world_view()
    }

    /// Removes and returns the oldest queued event. Take them all in each frame: at most 65,536 are kept.
    ///
    /// [`Event::Hit`], [`Event::Hurt`] and [`Event::Chat`] are reported for every player. [`Event::HitSeen`] and
    /// [`Event::EntityHit`] are reported for the followed player, and [`Event::Note`] if that player or everyone got it.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop()
    }

    /// Runs one frame, which came `elapsed` after the last in real time. At the end of the file, the demo pauses.
    pub fn update(&mut self, elapsed: Duration) {
        if self.is_paused {
            return;
        }
        let remaining = self.duration() - self.time;
        let step = Duration::try_from_secs_f64(elapsed.as_secs_f64() * f64::from(self.speed));
        let step = step.map_or(remaining, |step| step.min(remaining));
        if step > MAX_STEP {
            self.seek(self.time + step);
        } else {
            self.time += step;
            self.play();
        }
        self.is_paused = step == remaining;
    }

    /// Jumps forwards or back to `time`, or to the end if that is earlier. The picture is the same as after playing up
    /// to that time.
    ///
    /// The events in between are skipped. Only [`Event::Left`] and [`Event::Joined`] are reported, for the players who
    /// differ.
    pub fn seek(&mut self, time: Duration) {
        self.time = time.min(self.duration());
        let at = self.moment();
        let Some(old) = self.playback.take() else { return };
        self.playback = Playback::new(&mut self.recording, &mut self.view, at.tick(), self.following);
        let Some(new) = &mut self.playback else { return };
        new.advance(at, &mut self.recording, &mut self.view, &mut EventQueue::default());

        let name = |slot: &Option<Occupant>| slot.as_ref().map(|occupant| occupant.name.to_string());
        for ((before, after), id) in old.match_state.slots.iter().zip(new.match_state.slots.iter()).zip(0..) {
            if name(before) == name(after) {
                continue;
            }
            if before.is_some() {
                self.events.push(Event::Left(PlayerId(id)));
            }
            if let Some(name) = name(after) {
                self.events.push(Event::Joined { player: PlayerId(id), name });
            }
        }
    }

    /// Returns the current time, counted from the file's first tick.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Returns the time of the last tick that can be played.
    pub fn duration(&self) -> Duration {
        self.time_of(self.recording.index.last)
    }

    /// Returns whether the demo is paused.
    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// Pauses the demo, or lets it play. Seeking and following work while it is paused.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// Returns the speed, as a multiple of real time.
    pub fn speed(&self) -> f32 {
        self.speed
    }

    /// Sets the speed, which must be in [`Self::SPEEDS`].
    pub fn set_speed(&mut self, speed: f32) -> Result<(), Invalid> {
        Invalid::check("speed", speed, Self::SPEEDS)?;
        self.speed = speed;
        Ok(())
    }

    /// Returns the player whom [`Self::follow`] chose. While they are not alive, [`WorldView::followed`] is `None`.
    pub fn following(&self) -> Option<PlayerId> {
        self.following
    }

    /// Chooses the player through whose eyes the match is shown. A change takes as long as a seek.
    ///
    /// The match is shown as that player saw it: they are ahead of the others by their latency, so their shots land
    /// where they did for them. With `None`, everyone is shown at the same server time.
    pub fn follow(&mut self, player: Option<PlayerId>) {
        if std::mem::replace(&mut self.following, player) != player {
            self.seek(self.time);
        }
    }

    /// Returns the description of the recorded match.
    pub fn header(&self) -> &Header {
        &self.recording.header
    }

    /// Returns the time at which each round starts, in order.
    pub fn round_starts(&self) -> impl Iterator<Item = Duration> + '_ {
        self.recording.index.round_starts.iter().map(|&tick| self.time_of(tick))
    }

    /// Returns whether the current time is re-simulated, rather than played from the stored states.
    pub fn is_resimulated(&self) -> bool {
        self.playback.as_ref().is_some_and(Playback::is_resimulated)
    }

    /// Returns whether the file was never closed, as after a crash or a full disk.
    pub fn is_truncated(&self) -> bool {
        self.recording.index.is_truncated
    }

    /// Returns the damage at which the demo ends early, if there is any.
    pub fn damage(&self) -> Option<&ReadError> {
        self.recording.index.damage.as_ref()
    }

    /// Returns sentences for the viewer that say why the demo ends early, and why it plays from the stored states.
    /// A divergence is added when playing reaches it.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let truncation =
            self.is_truncated().then(|| "The recording is cut off, and plays up to that point.".into());
        let damage = self.damage().map(|error| format!("The recording {error}. It plays up to that point."));
        let error = self.recording.resimulation.error.as_ref();
        let fallback =
            error.map(|error| format!("The recording {error}. Its stored states are played instead."));
        [truncation, damage, fallback].into_iter().flatten()
    }

    fn play(&mut self) {
        let at = self.moment();
        if let Some(playback) = &mut self.playback {
            playback.advance(at, &mut self.recording, &mut self.view, &mut self.events);
        }
    }

    fn moment(&self) -> Moment {
        self.recording.index.first.moment() + subticks_in(self.time)
    }

    fn time_of(&self, tick: Tick) -> Duration {
        Duration::from_nanos(((tick - self.recording.index.first).max(0) * TICK_NS) as u64)
    }
}
