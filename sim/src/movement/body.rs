//! A player's position and posture. They are stored as integers, so that client and server hold identical state.

use glam::{DVec2, DVec3, IVec3, Vec3, Vec3Swizzles};

use super::ability::AbilityState;
use super::collision::{BodyShape, EYE_GAP_M};
use super::nearby::{IgnoredMovers, NearbyGeometry};
use super::{AbilityStatus, Buttons, Controls, MAX_ABILITIES, MoveMode, Movement, step};
use crate::aim::Aim;
use crate::character::{CharacterId, MAX_CHARACTERS};
use crate::map::{MAX_MOVERS, Map, MapView, MoverId, Spawn};
use crate::pose::{LifeId, Pose};
use crate::time::{Moment, SUBTICKS};

/// Fixed-point units in a metre, and in a metre per second. A crawl covers 500 units a tick, so rounding does not
/// favour any direction.
pub(super) const UNITS_PER_M: f64 = 65_536.0;
/// Fixed-point units in one full transition of stance or lean, or between walking and falling.
pub(super) const TRANSITION: i32 = 1 << 15;
/// No player goes faster than this, even in a fall.
pub(super) const MAX_SPEED_MPS: f64 = 55.0;
/// The largest coordinate. It is twice as far as any map extends, and the difference of two positions still fits in
/// an `i32`.
const MAX_COORDINATE: i32 = (1 << 30) - 1;
/// Fixed-point units in a speed scale of 1.
pub(super) const SPEED_SCALE_UNITS: i32 = 256;
/// The steps in a full turn of a ladder's yaw.
const LADDER_TURN: i32 = 4_096;
const MAX_STEP_SUBTICKS: i64 = 8 * SUBTICKS;
/// A player who is this far below everything in the map has fallen out of it.
const FALL_OUT_M: f32 = 20.0;

/// The space that another player occupies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cylinder {
    /// The centre of its base.
    pub feet: Vec3,
    /// Its height.
    pub height_m: f32,
    /// Its radius.
    pub radius_m: f32,
}

impl Cylinder {
    pub(super) fn overlaps_vertically(&self, feet_m: f64, height_m: f64) -> bool {
        f64::from(self.feet.y) < feet_m + height_m && feet_m < f64::from(self.feet.y + self.height_m)
    }
}

/// The complete movement state of a player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(into = "[i32; Body::FIELDS]", from = "[i32; Body::FIELDS]")]
pub struct Body {
    /// The position of the feet. For a player on a mover, the mover's offset is subtracted.
    pub(super) position: IVec3,
    /// The velocity. For a player on a mover, it is relative to the mover.
    pub(super) velocity: IVec3,
    /// 0 is standing, [`TRANSITION`] is crouched, and twice that is prone.
    pub(super) stance: i32,
    /// From `-TRANSITION` (left) to [`TRANSITION`] (right).
    pub(super) lean: i32,
    /// How far the pose has blended from walking (0) to falling ([`TRANSITION`]).
    pub(super) airborne: i32,
    /// The eye's offset from its usual height. The eye lags behind the feet to smooth out steps.
    pub(super) eye_lag: i32,
    /// The speed scale minus one, in 256ths.
    pub(super) speed_bonus: i16,
    /// The phase of the walk cycle, in 65,536ths.
    pub(super) stride: u16,
    pub(super) grounded: bool,
    pub(super) riding: Option<MoverId>,
    pub(super) ignored_movers: IgnoredMovers,
    /// How far to the left of the view a prone body points because a wall is in the way, in steps of [`Aim`].
    pub(super) twist: i32,
    pub(super) mode: MoveMode,
    /// The direction from a climbing player to the ladder, in steps of [`LADDER_TURN`]. It is 0 in any other mode.
    pub(super) ladder_yaw: u16,
    pub(super) abilities: AbilityState,
    pub(super) movement_locked: bool,
    pub(super) firing_locked: bool,
    pub(super) teleports: u8,
    pub(super) interventions: u8,
    pub(super) character: CharacterId,
    /// From 0 at the hip to [`TRANSITION`] when aiming down the sights.
    pub(super) aiming: i32,
    /// The share of walking speed that the held weapon takes, in 256ths.
    pub(super) weapon_slowdown: u8,
    pub(super) aim: Aim,
}

impl Body {
    /// The length of [`Self::to_fields`].
    pub const FIELDS: usize = 25;

    /// A player standing still at `spawn`.
    pub fn spawn(spawn: &Spawn) -> Self {
        let aim = Aim::from_radians(spawn.yaw_rad, 0.0);
        Self { position: to_fixed(spawn.position.as_dvec3()), grounded: true, aim, ..Self::default() }
    }

    /// Returns this body as one of `character`.
    #[must_use]
    pub fn with_character(self, character: CharacterId) -> Self {
        Self { character, ..self }
    }

    /// The character whose [`Movement`] the other methods must be given.
    pub fn character(&self) -> CharacterId {
        self.character
    }

    /// Moves the player from `start` to `end` on their own input clock, which is also the time at which movers are
    /// placed. Any time beyond 8 ticks is dropped. `others` are the other players who block this one.
    pub fn step<'a>(
        &mut self,
        controls: &Controls,
        start: Moment,
        end: Moment,
        movement: &Movement,
        map: impl Into<MapView<'a>>,
        others: &[Cylinder],
    ) {
        let map = map.into();
        if self.stance > TRANSITION {
            // A prone body keeps its heading until the step finds room for it to turn.
            self.twist = wrap_angle(self.heading() - controls.aim.steps()[0]);
        }
        self.aim = controls.aim;
        let end = start + end.0.saturating_sub(start.0).clamp(0, MAX_STEP_SUBTICKS);
        let mut controls = *controls;
        let mut from = start;
        while from < end {
            let to = end.min(from + SUBTICKS);
            step::advance(self, &controls, from..to, movement, map, others);
            controls.buttons = controls.buttons.without(Buttons::PRESSES);
            from = to;
        }
    }

    pub(crate) fn speed_scale(&self) -> f64 {
        1.0 + f64::from(self.speed_bonus) / f64::from(SPEED_SCALE_UNITS)
    }

    /// Returns the position of the feet, with movers placed for time `at`.
    pub fn feet<'a>(&self, map: impl Into<MapView<'a>>, at: Moment) -> Vec3 {
        self.exact_feet(map.into(), at).as_vec3()
    }

    /// Returns the point that the player sees and shoots from. There is never a surface between it and the body.
    pub fn eye<'a>(&self, movement: &Movement, map: impl Into<MapView<'a>>, at: Moment) -> Vec3 {
        let map = map.into();
        let feet = self.exact_feet(map, at);
        let shape = self.shape(movement);
        let eye_m = self.eye_m(&shape);
        let mut lean = self.lean_offset(movement);
        if self.lean != 0 {
            // A door may have moved since the step that allowed this lean.
            let mut nearby = NearbyGeometry::new(&map.map().geometry);
            nearby.add_movers(map, &shape.hull(feet).grown(lean.length()), at);
            nearby.ignored_movers = self.ignored_movers;
            lean *= nearby.lean_room(&shape, feet, eye_m, lean);
        }
        (feet + lean + DVec3::Y * eye_m).as_vec3()
    }

    /// The height of the eye above the feet.
    pub(crate) fn eye_height_m(&self, movement: &Movement) -> f32 {
        self.eye_m(&self.shape(movement)) as f32
    }

    /// The greatest speed that the player can ask for.
    pub(crate) fn top_speed_mps(&self, movement: &Movement) -> f32 {
        let fastest_mps = movement.sprint_mps.max(movement.crouched.speed_mps).max(movement.prone.speed_mps);
        fastest_mps * self.speed_scale() as f32
    }

    /// Returns the space that this player keeps others out of, when player blocking is on.
    pub fn cylinder<'a>(&self, movement: &Movement, map: impl Into<MapView<'a>>, at: Moment) -> Cylinder {
        let height_m = movement.at_stance(self.stance_blend()).height_m;
        Cylinder { feet: self.feet(map, at), height_m, radius_m: movement.radius_m }
    }

    /// Where the player looks.
    pub fn aim(&self) -> Aim {
        self.aim
    }

    /// The velocity, which for a player on a mover is relative to the mover. On the ground it is horizontal, even on
    /// a slope.
    pub fn velocity_mps(&self) -> Vec3 {
        from_fixed(self.velocity).as_vec3()
    }

    /// Whether the player stands on something, and so can jump.
    pub fn is_grounded(&self) -> bool {
        self.grounded
    }

    /// Whether the player is walking, wading, swimming or climbing.
    pub fn mode(&self) -> MoveMode {
        self.mode
    }

    /// For a climbing player, the horizontal unit vector that points away from the ladder.
    pub fn ladder_normal(&self) -> Option<Vec3> {
        if self.mode != MoveMode::Climbing {
            return None;
        }
        let toward = ladder_direction(self.ladder_yaw).as_vec2();
        Some(Vec3::new(-toward.x, 0.0, -toward.y))
    }

    /// The state of each of [`Movement::abilities`].
    pub fn abilities<'a>(&'a self, movement: &'a Movement) -> impl Iterator<Item = AbilityStatus> + 'a {
        let abilities = movement.abilities.iter().take(MAX_ABILITIES).enumerate();
        abilities.map(|(index, ability)| self.abilities.status(index, ability))
    }

    pub(crate) fn ability_state(&self) -> &AbilityState {
        &self.abilities
    }

    /// Whether `mover` may be passing through the player, because it would otherwise have crushed them.
    pub(crate) fn ignores(&self, mover: MoverId) -> bool {
        self.ignored_movers.includes(mover)
    }

    /// The mover that the player stands on.
    pub fn riding(&self) -> Option<MoverId> {
        self.riding
    }

    /// Whether the player has fallen below everything that they could land on.
    pub fn fell_out(&self, map: &Map) -> bool {
        let feet_m = from_fixed(self.position).y as f32 + FALL_OUT_M;
        self.riding.is_none()
            && feet_m < map.geometry.bounds().min.y
            && map.movers.iter().all(|mover| feet_m < mover.reach().min.y)
    }

    /// Returns the quantised pose that is replicated to other players, with no weapon or armour.
    pub fn pose(&self, life: LifeId) -> Pose {
        let quantise = |fine: i32, ratio: i32| (fine + ratio / 2).div_euclid(ratio);
        let blend = |fine: i32| quantise(fine, TRANSITION / Pose::BLEND);
        let [yaw, pitch] =
            [self.heading(), self.aim.steps()[1]].map(|angle| quantise(angle, Aim::TURN / Pose::TURN));
        Pose {
            life,
            teleports: self.teleports,
            riding: self.riding,
            position: self.position.map(|fine| quantise(fine, UNITS_PER_M as i32 / Pose::STEPS_PER_M)),
            velocity: self.pose_velocity(),
            yaw: (yaw % Pose::TURN) as u16,
            pitch: pitch as i16,
            lean: blend(self.lean) as i8,
            stance: blend(self.stance) as u8,
            airborne: blend(self.airborne) as u8,
            stride: (self.stride >> 8) as u8,
            character: self.character,
            aiming: blend(self.aiming) as u8,
            ..Pose::default()
        }
    }

    /// Returns the whole state as integers, of which the last two are the aim. The difference between any two values
    /// of a field fits in an `i32`.
    pub fn to_fields(&self) -> [i32; Self::FIELDS] {
        let [x, y, z] = self.position.to_array();
        let [vx, vy, vz] = self.velocity.to_array();
        let [yaw, pitch] = self.aim.steps();
        let riding = self.riding.map_or(0, |mover| i32::from(mover.0) + 1);
        let ignored_movers = match self.ignored_movers {
            IgnoredMovers::None => 0,
            IgnoredMovers::One(mover) => i32::from(mover.0) + 1,
            IgnoredMovers::All => 0x7F,
        };
        let contact = i32::from(self.grounded) | riding << 1 | ignored_movers << 8;
        let status = self.mode as i32
            | i32::from(self.movement_locked) << 2
            | i32::from(self.firing_locked) << 3
            | i32::from(self.ladder_yaw) << 4;
        let counters = i32::from(self.interventions) | i32::from(self.teleports) << 8;
        let [active, recharge_0, recharge_1, recharge_2, recharge_3] = self.abilities.to_fields();
        let Self { stance, lean, airborne, eye_lag, stride, speed_bonus, twist, .. } = *self;
        [
            x,
            y,
            z,
            vx,
            vy,
            vz,
            stance,
            lean,
            airborne,
            eye_lag,
            stride.into(),
            contact,
            speed_bonus.into(),
            twist,
            status,
            counters,
            self.aiming,
            i32::from(self.weapon_slowdown) | i32::from(self.character.0) << 8,
            active,
            recharge_0,
            recharge_1,
            recharge_2,
            recharge_3,
            yaw,
            pitch,
        ]
    }

    /// The inverse of [`Self::to_fields`]. Values are clamped, so any input gives a body that is safe to step.
    pub fn from_fields(fields: [i32; Self::FIELDS]) -> Self {
        let [
            x,
            y,
            z,
            vx,
            vy,
            vz,
            stance,
            lean,
            airborne,
            eye_lag,
            stride,
            contact,
            speed_bonus,
            twist,
            status,
            counters,
            aiming,
            equipment,
            abilities @ ..,
            yaw,
            pitch,
        ] = fields;
        let mover = |code: i32| (1..=MAX_MOVERS as i32).contains(&code).then(|| MoverId(code as u8 - 1));
        let max_speed = (MAX_SPEED_MPS * UNITS_PER_M) as i32;
        Self {
            position: IVec3::new(x, y, z).map(|units| units.clamp(-MAX_COORDINATE, MAX_COORDINATE)),
            velocity: IVec3::new(vx, vy, vz).map(|units| units.clamp(-max_speed, max_speed)),
            stance: stance.clamp(0, 2 * TRANSITION),
            lean: lean.clamp(-TRANSITION, TRANSITION),
            airborne: airborne.clamp(0, TRANSITION),
            eye_lag: eye_lag.clamp(-(UNITS_PER_M as i32), UNITS_PER_M as i32),
            speed_bonus: speed_bonus.clamp(-SPEED_SCALE_UNITS, SPEED_SCALE_UNITS) as i16,
            stride: stride as u16,
            grounded: contact & 1 != 0,
            riding: mover(contact >> 1 & 0x7F),
            ignored_movers: match contact >> 8 & 0x7F {
                0 => IgnoredMovers::None,
                code => mover(code).map_or(IgnoredMovers::All, IgnoredMovers::One),
            },
            twist: wrap_angle(twist),
            aiming: aiming.clamp(0, TRANSITION),
            weapon_slowdown: equipment as u8,
            character: CharacterId((equipment >> 8) as u8 % MAX_CHARACTERS as u8),
            mode: MoveMode::ALL[(status & 3) as usize],
            ladder_yaw: (status >> 4 & (LADDER_TURN - 1)) as u16,
            abilities: AbilityState::from_fields(abilities),
            movement_locked: status & 1 << 2 != 0,
            firing_locked: status & 1 << 3 != 0,
            teleports: (counters >> 8) as u8,
            interventions: counters as u8,
            aim: Aim::from_steps(yaw, pitch),
        }
    }

    /// The yaw of the body, in steps of [`Aim`]. It differs from the view's yaw only while a wall blocks a prone
    /// body.
    pub(super) fn heading(&self) -> i32 {
        (self.aim.steps()[0] + self.twist).rem_euclid(Aim::TURN)
    }

    pub(super) fn exact_feet(&self, map: MapView<'_>, at: Moment) -> DVec3 {
        from_fixed(self.position) + frame_offset(self.riding, map, at)
    }

    pub(super) fn shape(&self, movement: &Movement) -> BodyShape {
        BodyShape::new(movement, self.stance_blend())
    }

    pub(crate) fn stance_blend(&self) -> f32 {
        self.stance as f32 / TRANSITION as f32
    }

    /// The eye's height above the feet, which is always within the hull.
    pub(super) fn eye_m(&self, shape: &BodyShape) -> f64 {
        let lagged_m = shape.eye_m + f64::from(self.eye_lag) / UNITS_PER_M;
        lagged_m.max(shape.knee_m() + EYE_GAP_M).min(shape.height_m - EYE_GAP_M)
    }

    pub(super) fn lean_offset(&self, movement: &Movement) -> DVec3 {
        if self.lean == 0 {
            return DVec3::ZERO;
        }
        (self.aim.axes()[1] * (movement.lean_m * self.lean as f32 / TRANSITION as f32)).as_dvec3()
    }

    pub(super) fn pose_velocity(&self) -> [i8; 2] {
        let steps = from_fixed(self.velocity).xz() * f64::from(Pose::STEPS_PER_MPS);
        steps.to_array().map(|steps| steps.round() as i8)
    }
}

impl From<Body> for [i32; Body::FIELDS] {
    fn from(body: Body) -> Self {
        body.to_fields()
    }
}

impl From<[i32; Body::FIELDS]> for Body {
    fn from(fields: [i32; Self::FIELDS]) -> Self {
        Self::from_fields(fields)
    }
}

/// Wraps an angle, in steps of [`Aim`], to within half a turn of zero.
pub(super) fn wrap_angle(angle: i32) -> i32 {
    (angle.rem_euclid(Aim::TURN) + Aim::TURN / 2) % Aim::TURN - Aim::TURN / 2
}

/// Quantises a horizontal direction to steps of [`LADDER_TURN`].
pub(super) fn ladder_yaw(direction: DVec2) -> u16 {
    let ratio = Aim::TURN / LADDER_TURN;
    let yaw = Aim::along(Vec3::new(direction.x as f32, 0.0, direction.y as f32)).steps()[0];
    ((yaw + ratio / 2) / ratio % LADDER_TURN) as u16
}

/// The inverse of [`ladder_yaw`].
pub(super) fn ladder_direction(yaw: u16) -> DVec2 {
    Aim::from_steps(i32::from(yaw) * (Aim::TURN / LADDER_TURN), 0).direction().xz().as_dvec2()
}

/// Returns the origin of the frame in which a position is stored: the offset of the mover being ridden, or zero.
pub(super) fn frame_offset(riding: Option<MoverId>, map: MapView<'_>, at: Moment) -> DVec3 {
    riding.map_or(DVec3::ZERO, |mover| map.offset(mover, at).as_dvec3())
}

pub(super) fn to_fixed(real: DVec3) -> IVec3 {
    (real * UNITS_PER_M).round().as_ivec3().map(|units| units.clamp(-MAX_COORDINATE, MAX_COORDINATE))
}

pub(super) fn from_fixed(fixed: IVec3) -> DVec3 {
    fixed.as_dvec3() / UNITS_PER_M
}
