//! Key and mouse button bindings.

use miniquad::{KeyCode, MouseButton};

use crate::game::watching::{CameraMode, Role, WatchCommand};
use crate::game::{HeldInput, Switch};

/// The rows of the help overlay.
pub const HELP: [(&str, &str); 18] = [
    ("W A S D, mouse", "move, look"),
    ("Left, right button", "fire, aim"),
    ("Space, Shift", "jump, sprint"),
    ("C, Z", "crouch, lie down"),
    ("Q E, F", "lean, use"),
    ("R, Backspace", "reload, drop the weapon"),
    ("1 to 8, wheel", "change weapon"),
    ("G H J K V X B N", "abilities, the rules' buttons"),
    ("1 to 9, M", "choose from a menu, hide it"),
    ("Enter, Shift+Enter", "chat to all, to the team"),
    ("Tab", "scores"),
    ("[ ]", "sensitivity"),
    ("F1, F2", "this help, net graph"),
    ("F3", "the server's rewound hitboxes"),
    ("F4, F5", "prediction, smoothing"),
    ("F6, F7", "add latency, add loss"),
    ("Esc", "let go of the mouse"),
    ("F10, F11", "quit, full screen"),
];

/// The key of each game-defined button, with its label.
pub const GAME_BUTTON_KEYS: [(KeyCode, &str); 8] = {
    use KeyCode::*;
    [(G, "G"), (H, "H"), (J, "J"), (K, "K"), (V, "V"), (X, "X"), (B, "B"), (N, "N")]
};

#[derive(Clone, Copy)]
pub enum Binding {
    Hold(HeldInput),
    Flip(Switch),
    /// A number key, counted from 0.
    Number(u8),
    ToggleMenu,
    /// Multiplies the sensitivity by this factor.
    Sensitivity(f32),
    ReleaseMouse,
    /// Opens the chat or, after a disconnection, joins again.
    ChatOrRejoin,
    Fullscreen,
    Quit,
}

pub fn of_key(key: KeyCode) -> Option<Binding> {
    use {Binding::*, KeyCode::*};
    if let Some(button) = GAME_BUTTON_KEYS.iter().position(|&(bound, _)| bound == key) {
        return Some(Hold(HeldInput::GAME_BUTTONS[button]));
    }
    Some(match key {
        W | Up => Hold(HeldInput::Forward),
        S | Down => Hold(HeldInput::Back),
        A | Left => Hold(HeldInput::Left),
        D | Right => Hold(HeldInput::Right),
        Space => Hold(HeldInput::Jump),
        LeftShift | RightShift => Hold(HeldInput::Sprint),
        C | LeftControl => Hold(HeldInput::Crouch),
        Z => Hold(HeldInput::Prone),
        Q => Hold(HeldInput::LeanLeft),
        E => Hold(HeldInput::LeanRight),
        F => Hold(HeldInput::Use),
        R => Hold(HeldInput::Reload),
        Backspace => Hold(HeldInput::Drop),
        Tab => Hold(HeldInput::Scores),
        LeftBracket => Sensitivity(1.0 / 1.1),
        RightBracket => Sensitivity(1.1),
        F1 => Flip(Switch::Help),
        F2 => Flip(Switch::NetGraph),
        F3 => Flip(Switch::Rewind),
        F4 => Flip(Switch::Prediction),
        F5 => Flip(Switch::Smoothing),
        F6 => Flip(Switch::Latency),
        F7 => Flip(Switch::Loss),
        F10 => Quit,
        F11 => Fullscreen,
        Escape => ReleaseMouse,
        M => ToggleMenu,
        Enter | KpEnter => ChatOrRejoin,
        _ => Number(
            [Key1, Key2, Key3, Key4, Key5, Key6, Key7, Key8, Key9].iter().position(|&digit| digit == key)?
                as u8,
        ),
    })
}

/// Returns what a key does while the user is watching, which comes before its usual binding.
pub fn watching_key(key: KeyCode, has_shift: bool) -> Option<WatchCommand> {
    use {KeyCode::*, WatchCommand::*};
    let seek_s = if has_shift { 60.0 } else { 5.0 };
    Some(match key {
        Q => PreviousPlayer,
        E => NextPlayer,
        V => NextCamera,
        Space => PauseOrSkip,
        Left => SeekBy(-seek_s),
        Right => SeekBy(seek_s),
        Up => Faster,
        Down => Slower,
        Home => SeekTo(0.0),
        End => SeekTo(1.0),
        PageUp => PreviousRound,
        PageDown => NextRound,
        Comma => Step(-1),
        Period => Step(1),
        _ => return None,
    })
}

pub fn watching_button(button: MouseButton) -> Option<WatchCommand> {
    match button {
        MouseButton::Left => Some(WatchCommand::NextPlayer),
        MouseButton::Right => Some(WatchCommand::PreviousPlayer),
        _ => None,
    }
}

/// Returns the keys that the bar of a watcher lists, each with its action.
pub fn watching_help(role: Role, mode: CameraMode, has_mouse: bool) -> Vec<(&'static str, &'static str)> {
    if role == Role::Killcam {
        return vec![("Space", "skip")];
    }
    let mut help = vec![("Q E", "player"), ("V", "camera")];
    if mode == CameraMode::Free {
        help.extend([("W A S D", "fly"), ("Shift", "faster")]);
    }
    if role == Role::Demo {
        help.extend([
            ("Space", "pause"),
            ("Left Right", "5 s, or 1 min with Shift"),
            ("Up Down", "speed"),
            ("PgUp PgDn", "round"),
            (", .", "tick"),
        ]);
    }
    help.push(("Tab", "scores"));
    if role == Role::Spectator {
        help.push(("F2", "net graph"));
    }
    match (role.is_outsider(), has_mouse) {
        (false, _) => {}
        (true, true) => help.extend([("Esc", "release the mouse"), ("F10", "quit")]),
        (true, false) if role == Role::Demo => {
            help.extend([("Click", "the timeline to seek, or the view to look around"), ("F10", "quit")]);
        }
        (true, false) => help.extend([("Click", "to look around"), ("F10", "quit")]),
    }
    help
}

pub fn of_button(button: MouseButton) -> Option<HeldInput> {
    match button {
        MouseButton::Left => Some(HeldInput::Fire),
        MouseButton::Right => Some(HeldInput::Zoom),
        _ => None,
    }
}
