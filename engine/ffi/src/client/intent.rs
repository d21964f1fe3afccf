//! The struct that holds the controls for one frame.

use tickshot::Aim;
use tickshot::client::{Intent, Stance};

use crate::call::{CallError, narrow};
use crate::memory::extensible;

/// Holds the trigger.
pub const TICKSHOT_HOLD_FIRE: u32 = 1;
/// Jumps once for each press.
pub const TICKSHOT_HOLD_JUMP: u32 = 2;
/// Reloads once for each press.
pub const TICKSHOT_HOLD_RELOAD: u32 = 4;
/// Sprints.
pub const TICKSHOT_HOLD_SPRINT: u32 = 8;
/// Crouches.
pub const TICKSHOT_HOLD_CROUCH: u32 = 16;
/// Goes prone. This takes priority over crouching.
pub const TICKSHOT_HOLD_PRONE: u32 = 32;
/// Leans left.
pub const TICKSHOT_HOLD_LEAN_LEFT: u32 = 64;
/// Leans right.
pub const TICKSHOT_HOLD_LEAN_RIGHT: u32 = 128;
/// Holds the use key. Each press opens or closes the door in reach.
pub const TICKSHOT_HOLD_USE: u32 = 256;
/// Aims down the sights, if the held weapon has any.
pub const TICKSHOT_HOLD_SIGHTS: u32 = 512;
/// Asks the rules to drop the held weapon, once for each press.
pub const TICKSHOT_HOLD_DROP: u32 = 1024;

const ALL_HOLDS: u32 = 255 | TICKSHOT_HOLD_USE | TICKSHOT_HOLD_SIGHTS | TICKSHOT_HOLD_DROP;

/// The state of the controls in one frame. Set the buttons that are currently held. The client detects the
/// presses and sends each one once.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TickshotIntent {
    pub size: u32,
    /// Forward movement, from -1 (back) to 1 (forward). Values outside that range are clamped.
    pub forward: f32,
    /// Sideways movement, from -1 (left) to 1 (right).
    pub right: f32,
    /// The view's yaw, without recoil. 0 faces -Z, and it increases to the left.
    pub yaw_rad: f32,
    /// The view's pitch, without recoil. It increases upward.
    pub pitch_rad: f32,
    /// A combination of `TICKSHOT_HOLD_` flags.
    pub held: u32,
    /// The inventory slot of the weapon to hold. While that slot is empty, the player keeps what they hold.
    pub weapon: u32,
    /// Eight game-defined buttons for the rules and for abilities, one in each bit.
    pub buttons: u32,
}
extensible!(TickshotIntent = 32);

impl TickshotIntent {
    pub(super) fn to_intent(self) -> Result<Intent, CallError> {
        let Self { forward, right, yaw_rad, pitch_rad, .. } = self;
        let numbers = [
            ("intent.forward", forward),
            ("intent.right", right),
            ("intent.yaw_rad", yaw_rad),
            ("intent.pitch_rad", pitch_rad),
        ];
        if let Some((name, value)) = numbers.into_iter().find(|(_, value)| !value.is_finite()) {
            return Err(CallError::out_of_range(name, value));
        }
        if self.held & !ALL_HOLDS != 0 {
            return Err(CallError::out_of_range("intent.held", self.held));
        }
        let is_held = |flag: u32| self.held & flag != 0;
        let mut intent = Intent::default();
        intent.forward = forward;
        intent.right = right;
        intent.aim = Aim::from_radians(yaw_rad, pitch_rad);
        intent.fire = is_held(TICKSHOT_HOLD_FIRE);
        intent.jump = is_held(TICKSHOT_HOLD_JUMP);
        intent.reload = is_held(TICKSHOT_HOLD_RELOAD);
        intent.sprint = is_held(TICKSHOT_HOLD_SPRINT);
        intent.sights = is_held(TICKSHOT_HOLD_SIGHTS);
        intent.drop = is_held(TICKSHOT_HOLD_DROP);
        intent.use_key = is_held(TICKSHOT_HOLD_USE);
        intent.stance = match (is_held(TICKSHOT_HOLD_PRONE), is_held(TICKSHOT_HOLD_CROUCH)) {
            (true, _) => Stance::Prone,
            (false, true) => Stance::Crouch,
            (false, false) => Stance::Stand,
        };
        intent.lean =
            i8::from(is_held(TICKSHOT_HOLD_LEAN_RIGHT)) - i8::from(is_held(TICKSHOT_HOLD_LEAN_LEFT));
        intent.weapon = narrow("intent.weapon", self.weapon)?;
        intent.buttons = narrow("intent.buttons", self.buttons)?;
        Ok(intent)
    }
}
