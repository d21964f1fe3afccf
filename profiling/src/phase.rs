//! The phases of a tick, and their names.

/// A named part of a tick. The variants are in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Decode what clients sent, and choose the inputs that are due.
    Input,
    /// Move players.
    Move,
    /// Record poses for later rewinds.
    History,
    /// Rebuild the broadphase.
    Grid,
    /// Turn accepted shots into bullets.
    Fire,
    /// Advance bullets under gravity, drag and wind.
    Integrate,
    /// Find where bullets cross the map.
    Trace,
    /// Test bullets against players, rewound to each bullet's time.
    Rewind,
    /// Resolve penetration, ricochets and stops, and sort the hits.
    Resolve,
    /// Apply damage, deaths and respawns.
    Rules,
    /// Decide which players each client may be told about.
    Visibility,
    /// Encode, encrypt and send each client's snapshot.
    Snapshot,
}

impl Phase {
    /// Every phase, in the order they run.
    pub const ALL: [Self; 12] = [
        Self::Input,
        Self::Move,
        Self::History,
        Self::Grid,
        Self::Fire,
        Self::Integrate,
        Self::Trace,
        Self::Rewind,
        Self::Resolve,
        Self::Rules,
        Self::Visibility,
        Self::Snapshot,
    ];
}

/// Tracy's static source locations need their names as literals, so one list generates the names
/// and the locations.
macro_rules! name_phases {
    ($($phase:ident => $name:literal,)*) => {
        impl Phase {
            /// The name used in reports and in Tracy.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$phase => $name,)*
                }
            }

            /// The phase's source location for Tracy. The first call for each phase allocates.
            #[cfg(feature = "tracy")]
            pub(crate) fn location(self) -> &'static tracy_client::SpanLocation {
                match self {
                    $(Self::$phase => tracy_client::span_location!($name),)*
                }
            }
        }
    };
}

name_phases! {
    Input => "input",
    Move => "move",
    History => "history",
    Grid => "grid",
    Fire => "fire",
    Integrate => "integrate",
    Trace => "trace",
    Rewind => "rewind",
    Resolve => "resolve",
    Rules => "rules",
    Visibility => "visibility",
    Snapshot => "snapshot",
}
