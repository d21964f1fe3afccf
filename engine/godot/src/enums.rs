//! The enums of `TickshotClient`. GDScript sees each as a type, such as `TickshotClient.Status`.

use std::borrow::Cow;

use godot::meta::conv::ByValue;
use godot::meta::shape::{EnumeratorShape, GodotShape};
use godot::prelude::*;
use godot::register::private::constant::{ConstantKind, ExportConstant, IntegerConstant};
use godot::register::property::SimpleVar;
use tickshot::{Blocks, client};

use crate::client::TickshotClient;

/// Declares enums and the function that registers them. The `godot` crate's own derive passes an enum as a plain `int`.
macro_rules! client_enums {
    ($($name:ident { $($variant:ident = $constant:literal,)+ })+) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq)]
            pub enum $name { $($variant,)+ }

            impl GodotConvert for $name {
                type Via = i64;

                fn godot_shape() -> GodotShape {
                    const LABELS: &[EnumeratorShape] =
                        &[$(EnumeratorShape::new_int(stringify!($variant), $name::$variant as i64),)+];
                    GodotShape::Enum {
                        variant_type: VariantType::INT,
                        enumerators: Cow::Borrowed(LABELS),
                        godot_name: Some(concat!("TickshotClient.", stringify!($name)).into()),
                        is_bitfield: false,
                    }
                }
            }

            impl ToGodot for $name {
                type Pass = ByValue;

                fn to_godot(&self) -> i64 {
                    *self as i64
                }
            }

            impl FromGodot for $name {
                fn try_from_godot(number: i64) -> Result<Self, ConvertError> {
                    let variant = [$(Self::$variant,)+].into_iter().find(|&variant| variant as i64 == number);
                    variant.ok_or_else(|| ConvertError::new(format!("{number} is no {}", stringify!($name))))
                }
            }

            impl SimpleVar for $name {}
            impl Export for $name {}
        )+

        fn enums() -> Vec<ConstantKind> {
            vec![$(ConstantKind::Enum {
                name: stringify!($name).into(),
                enumerators: vec![$(IntegerConstant::new($constant, $name::$variant as i64),)+],
            },)+]
        }
    };
}

client_enums! {
    Status {
        Idle = "STATUS_IDLE",
        Connecting = "STATUS_CONNECTING",
        LoadingMap = "STATUS_LOADING_MAP",
        Joining = "STATUS_JOINING",
        Playing = "STATUS_PLAYING",
    }
    Autostart {
        None = "AUTOSTART_NONE",
        Join = "AUTOSTART_JOIN",
        Practice = "AUTOSTART_PRACTICE",
    }
    Stance {
        Stand = "STANCE_STAND",
        Crouch = "STANCE_CROUCH",
        Prone = "STANCE_PRONE",
    }
    Presence {
        Absent = "PRESENCE_ABSENT",
        Dead = "PRESENCE_DEAD",
        Hidden = "PRESENCE_HIDDEN",
        Visible = "PRESENCE_VISIBLE",
    }
    Sound {
        Shot = "SOUND_SHOT",
        Footstep = "SOUND_FOOTSTEP",
        Landing = "SOUND_LANDING",
        Swing = "SOUND_SWING",
    }
    MoveMode {
        Walking = "MOVE_WALKING",
        Wading = "MOVE_WADING",
        Swimming = "MOVE_SWIMMING",
        Climbing = "MOVE_CLIMBING",
    }
}

/// Adds the enums to `TickshotClient`, which must be registered already.
pub fn register() {
    let flags = [
        ("BLOCKS_PLAYERS", Blocks::PLAYERS),
        ("BLOCKS_BULLETS", Blocks::BULLETS),
        ("BLOCKS_SIGHT", Blocks::SIGHT),
    ];
    let flags = flags.map(|(name, blocks)| IntegerConstant::new(name, blocks.bits())).into();
    for kind in enums().into_iter().chain([ConstantKind::Bitfield { name: "Blocks".into(), flags }]) {
        ExportConstant::new(TickshotClient::class_id(), kind).register();
    }
}

impl From<Stance> for client::Stance {
    fn from(stance: Stance) -> Self {
        match stance {
            Stance::Stand => Self::Stand,
            Stance::Crouch => Self::Crouch,
            Stance::Prone => Self::Prone,
        }
    }
}

impl From<client::Presence> for Presence {
    fn from(presence: client::Presence) -> Self {
        match presence {
            client::Presence::Dead => Self::Dead,
            client::Presence::Hidden => Self::Hidden,
            client::Presence::Visible => Self::Visible,
            _ => Self::Absent,
        }
    }
}

impl From<tickshot::MoveMode> for MoveMode {
    fn from(mode: tickshot::MoveMode) -> Self {
        match mode {
            tickshot::MoveMode::Wading => Self::Wading,
            tickshot::MoveMode::Swimming => Self::Swimming,
            tickshot::MoveMode::Climbing => Self::Climbing,
            _ => Self::Walking,
        }
    }
}
