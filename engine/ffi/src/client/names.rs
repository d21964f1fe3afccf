//! The names of everything that has an id in a match. The lists that an arena has too are in `files.rs`.

use std::ffi::c_char;

use tickshot::client::WorldView;
use tickshot::rules::Team;
use tickshot::{CharacterId, MarkerKind, PlayerId};

use super::TickshotClient;
use crate::call::CallError;
use crate::{files, memory};

/// The list of the players' own names, by player id. It has gaps where no player has an id.
pub const TICKSHOT_LIST_PLAYERS: u32 = 8;
/// The list of teams.
pub const TICKSHOT_LIST_TEAMS: u32 = 9;
/// The list of the rules' names for `TickshotEntity.kind`. It has gaps where the rules name no kind.
pub const TICKSHOT_LIST_ENTITY_KINDS: u32 = 10;
/// The list of the map's movers.
pub const TICKSHOT_LIST_MOVERS: u32 = 11;
/// The list of the map's markers.
pub const TICKSHOT_LIST_MARKERS: u32 = 12;
/// The list of the kinds of marker, such as "spawn" and "site".
pub const TICKSHOT_LIST_MARKER_KINDS: u32 = 13;
/// Add a character's id to this for the list of its bones.
pub const TICKSHOT_LIST_CHARACTER_BONES: u32 = 768;
/// Add a character's id to this for the list of its clips.
pub const TICKSHOT_LIST_CHARACTER_CLIPS: u32 = 1024;

/// Writes the name of an id in one of the `TICKSHOT_LIST_` lists. Returns `TICKSHOT_EMPTY` if the id is past
/// the end of the list, or if the server has not sent the list yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickshot_client_name(
    client: TickshotClient,
    list: u32,
    id: u32,
    text: *mut c_char,
    capacity: u32,
    length: *mut u32,
) -> i32 {
    client.call_view(|view| memory::write_text(name_in(view, list, id)?, text, capacity, length))
}

fn name_in(view: WorldView<'_>, list: u32, id: u32) -> Result<&str, CallError> {
    let content = view.content().ok_or_else(CallError::empty)?;
    let index = id as usize;
    let skeleton =
        || view.skeleton(CharacterId(list as u8)).ok_or_else(|| CallError::out_of_range("list", list));
    let name = match list {
        TICKSHOT_LIST_PLAYERS => u8::try_from(id).ok().and_then(|id| view.name(PlayerId(id))),
        TICKSHOT_LIST_TEAMS => u8::try_from(id).ok().and_then(|id| content.team_name(Team(id))),
        TICKSHOT_LIST_ENTITY_KINDS => u16::try_from(id).ok().and_then(|id| content.entity_kind_name(id)),
        TICKSHOT_LIST_MOVERS => view.map().movers.get(index).map(|mover| mover.name.as_str()),
        TICKSHOT_LIST_MARKERS => view.map().markers.get(index).map(|marker| marker.name.as_str()),
        TICKSHOT_LIST_MARKER_KINDS => MarkerKind::ALL.get(index).map(|kind| kind.name()),
        _ => match list & !0xFF {
            TICKSHOT_LIST_CHARACTER_BONES => skeleton()?.bones.get(index).map(|bone| bone.name.as_str()),
            TICKSHOT_LIST_CHARACTER_CLIPS => skeleton()?.clips.get(index).map(|clip| clip.name.as_str()),
            _ => return files::name_in(content, list, id),
        },
    };
    name.ok_or_else(CallError::empty)
}
