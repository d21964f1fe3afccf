//! How a fair bot plays the `defuse` mode: what it buys, where it goes, and when it plants, defuses and throws.
//!
//! Bots share no plan. Those on a team choose the same site because they derive it from what their whole team is sent.

use std::f32::consts::TAU;
use std::ops::Range;
use std::time::Duration;

use glam::{Vec3, Vec3Swizzles};
use tickshot::client::{Client, Intent};
use tickshot::rules::defuse::{
    ATTACKERS, Belongings, DEFUSE_REACH_M, Item, Phase, SHOP_MENU, button, kind, site_at, sites,
};
use tickshot::rules::{Defuse, Rules, Scoreboard};
use tickshot::{Blocks, Marker, PlayerId};

use super::locomotion::Objective;
use super::throwing::Throw;
use crate::perception::Perception;
use crate::random::Random;

/// A bot that guards a place moves to another spot around it after this long.
const GUARD_S: Range<f32> = 5.0..10.0;
/// A spot that has not been reached after this long may be unreachable, so another is chosen.
const TRAVEL_TIMEOUT: Duration = Duration::from_secs(20);
/// How far from the planted bomb, or from the middle of a site, those spots are.
const GUARD_RADIUS_M: f32 = 6.0;
/// A guard faces the longest of this many random lines of sight.
const WATCH_CHOICES: usize = 6;
const WATCH_RANGE_M: f32 = 40.0;
/// The carrier tries another spot if it has not been able to plant after this long.
const PLANT_RETRY_S: Range<f32> = 1.5..2.5;
/// The carrier starts to plant once it is this far inside a site.
const SITE_MARGIN_M: f32 = 0.6;
/// A bot throws its frag at an enemy who was last seen or heard at such a distance.
const FRAG_RANGE_M: Range<f32> = 9.0..22.0;
/// A bot throws its smoke ahead when it is this far from the site that it attacks or retakes.
const SMOKE_RANGE_M: Range<f32> = 9.0..20.0;
/// With this little time left, a bot works on the bomb even while it sees an enemy.
const LAST_CHANCE_S: u32 = 12;

/// Chooses the next thing to buy, if the shop is open.
pub(super) fn shop(client: &mut Client, random: &mut Random) {
    let Some(offered) = client.menu().filter(|menu| menu.id() == SHOP_MENU).map(|menu| menu.items().len())
    else {
        return;
    };
    let (Some(me), Some(content), Some((scoreboard, player))) =
        (client.me(), client.content(), state(client))
    else {
        return;
    };
    let own = Belongings::of(scoreboard, player);
    let has_primary = me.inventory[0].is_some();
    // A bot buys the best gun that leaves it enough for a vest. If there is none, it buys cheap gear.
    let wanted: &[Item] = match own.money {
        _ if has_primary => &[Item::Vest, Item::Frag, Item::Smoke, Item::Kit, Item::Helmet],
        money if money >= Item::Rifle.price() + Item::Vest.price() => &[Item::Rifle],
        money if money >= Item::Smg.price() + Item::Vest.price() => &[Item::Smg],
        _ if random.chance(0.5) => &[Item::Vest, Item::Smoke],
        _ => &[Item::Frag, Item::Smoke],
    };
    let is_available = |item: &&Item| {
        (**item as usize) < offered
            && item.price() <= own.money
            && !item.is_owned(content, &me.inventory, me.armour, own)
    };
    if let Some(&item) = wanted.iter().find(is_available) {
        // A choice that is refused, or that is repeated before its result arrives, does no harm.
        _ = client.choose(SHOP_MENU, item as usize);
    }
}

/// The scoreboard and the bot's player, if the match is one of `defuse`.
fn state(client: &Client) -> Option<(&Scoreboard, PlayerId)> {
    client.scoreboard().zip(client.player()).filter(|_| client.rules() == Some(Defuse::NAME))
}

/// A spot near something that a bot guards or plants at.
#[derive(Clone, Copy)]
struct Post {
    anchor: Vec3,
    spot: Vec3,
    /// The direction that the bot watches, once it has arrived.
    watch: Option<Vec3>,
    /// When the bot chooses another spot.
    until: Duration,
}

/// What a bot knows from its last think step, besides its perception.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    pub sees_enemy: bool,
    /// Where an enemy was seen or heard a moment ago.
    pub last_enemy: Option<Vec3>,
    /// Whether the bot has reached the end of the route to its objective.
    pub has_arrived: bool,
}

/// The state of a bot's play in one round.
#[derive(Default)]
pub(super) struct DefuseTactics {
    /// The index of the site that the attackers go to.
    target_site: Option<usize>,
    post: Option<Post>,
    /// Whether the bot is planting or defusing.
    is_working: bool,
    throw: Option<Throw>,
}

impl DefuseTactics {
    /// Runs one think step. Returns `None` if the bot has nothing to do but roam, as in any other mode.
    pub fn think(
        &mut self,
        perception: &Perception<'_>,
        situation: Situation,
        random: &mut Random,
    ) -> Option<Objective> {
        let Perception { now, me, client, map, .. } = *perception;
        self.is_working = false;
        self.throw.take_if(|throw| situation.sees_enemy || throw.is_over(now));
        let (scoreboard, player) = state(client).filter(|(scoreboard, _)| scoreboard.winner().is_none())?;
        let phase = Phase::of(scoreboard);
        let own = Belongings::of(scoreboard, player);
        let is_attacker = scoreboard.team(player) == Some(ATTACKERS);
        let find = |kind| client.entities().find(|entity| entity.kind == kind && entity.carrier.is_none());
        let may_work = !situation.sees_enemy || scoreboard.seconds_left().is_some_and(|s| s <= LAST_CHANCE_S);

        let (objective, assault) = match phase {
            Phase::Freeze => return Some(Objective::Stay),
            Phase::Live if is_attacker => {
                let site = self.site_to_attack(scoreboard, &map.markers)?;
                self.is_working = own.has_bomb && may_work && is_on_site(perception, situation.has_arrived);
                let objective = match find(kind::BOMB_LOCATOR) {
                    Some(dropped) => Objective::Touch(dropped.position),
                    None if own.has_bomb => {
                        let radius_m = (site.bounds().max - site.bounds().min).xz().min_element() / 2.0;
                        self.guard(perception, situation, floor_of(site), radius_m, PLANT_RETRY_S, random)
                    }
                    None => {
                        self.guard(perception, situation, floor_of(site), GUARD_RADIUS_M, GUARD_S, random)
                    }
                };
                (objective, Some(floor_of(site)))
            }
            Phase::Live => {
                let is_earlier_ally =
                    |&other: &PlayerId| other < player && scoreboard.are_allies(player, other);
                let site =
                    sites(&map.markers).cycle().nth(scoreboard.players().filter(is_earlier_ally).count())?;
                (self.guard(perception, situation, floor_of(site), GUARD_RADIUS_M, GUARD_S, random), None)
            }
            Phase::Planted if is_attacker => {
                let bomb = find(kind::BOMB)?.position;
                (self.guard(perception, situation, bomb, GUARD_RADIUS_M, GUARD_S, random), None)
            }
            Phase::Planted => {
                let bomb = find(kind::BOMB)?.position;
                self.post = None;
                self.is_working = may_work
                    && bomb.distance(me.feet) < 0.75 * DEFUSE_REACH_M
                    && client.cast_ray(me.eye, bomb, Blocks::PLAYERS).is_none();
                (Objective::Touch(bomb), Some(bomb))
            }
            _ => return None,
        };
        if self.is_working {
            return Some(Objective::Stay);
        }
        if self.throw.is_none() && !situation.sees_enemy {
            let throw = |has_one: bool, button, target: Option<Vec3>, range_m: Range<f32>| {
                let target =
                    target.filter(|target| has_one && range_m.contains(&target.distance(me.feet)))?;
                Throw::at(perception, target, button)
            };
            self.throw =
                throw(own.has_frag, button::FRAG, situation.last_enemy, FRAG_RANGE_M).or_else(|| {
                    throw(own.has_smoke, button::SMOKE, assault.or(situation.last_enemy), SMOKE_RANGE_M)
                });
        }
        Some(if self.throw.is_some() { Objective::Stay } else { objective })
    }

    /// The direction in which to aim a grenade.
    pub fn throw_direction(&self) -> Option<Vec3> {
        self.throw.as_ref().map(Throw::direction)
    }

    /// The direction in which a guard looks while nothing else draws its attention.
    pub fn watch_direction(&self) -> Option<Vec3> {
        self.post?.watch
    }

    /// Sets the use key and the grenade buttons.
    pub fn steer(&mut self, perception: &Perception<'_>, intent: &mut Intent) {
        intent.use_key |= self.is_working;
        intent.fire &= !self.is_working && !perception.me.firing_locked;
        if let Some(throw) = &mut self.throw {
            throw.steer(perception, intent);
        }
    }

    /// Chooses a site from the round's number and the bomb's first carrier, which the defenders are not told.
    fn site_to_attack<'a>(&mut self, scoreboard: &Scoreboard, markers: &'a [Marker]) -> Option<&'a Marker> {
        if self.target_site.is_none() {
            let carrier = scoreboard.players().find(|&player| Belongings::of(scoreboard, player).has_bomb);
            let seed = u64::from(scoreboard.round()) << 8 | carrier.map_or(0, |carrier| u64::from(carrier.0));
            self.target_site = Some(Random::new(seed).seed() as usize % sites(markers).count().max(1));
        }
        sites(markers).nth(self.target_site?)
    }

    /// Goes to a random spot within `radius_m` of `anchor`, stays there for a while, and then goes to another.
    fn guard(
        &mut self,
        perception: &Perception<'_>,
        situation: Situation,
        anchor: Vec3,
        radius_m: f32,
        stay_s: Range<f32>,
        random: &mut Random,
    ) -> Objective {
        let now = perception.now;
        let is_current = |post: &Post| post.anchor.distance(anchor) < 1.0 && now < post.until;
        let post = match self.post.filter(is_current) {
            Some(post) if post.watch.is_none() && situation.has_arrived => Post {
                watch: Some(longest_view(perception, random)),
                until: now + random.seconds(stay_s),
                ..post
            },
            Some(post) => post,
            None => {
                let offset =
                    Vec3::X.rotate_y(random.in_range(0.0..TAU)) * random.in_range(0.4..0.9) * radius_m;
                Post { anchor, spot: anchor + offset, watch: None, until: now + TRAVEL_TIMEOUT }
            }
        };
        self.post = Some(post);
        Objective::Approach(post.spot)
    }
}

/// The middle of the bottom of a site.
fn floor_of(site: &Marker) -> Vec3 {
    let bounds = site.bounds();
    bounds.min.midpoint(bounds.max).with_y(bounds.min.y)
}

/// Whether the bot is far enough inside a site to plant. On a small site, standing anywhere inside it is enough.
fn is_on_site(&Perception { me, map, .. }: &Perception<'_>, is_at_rest: bool) -> bool {
    let margin_m = if is_at_rest { 0.0 } else { SITE_MARGIN_M };
    let mut offsets = [Vec3::ZERO, Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z].into_iter();
    me.grounded && offsets.all(|offset| site_at(&map.markers, me.feet + offset * margin_m).is_some())
}

fn longest_view(&Perception { me, client, .. }: &Perception<'_>, random: &mut Random) -> Vec3 {
    let directions = [(); WATCH_CHOICES].map(|()| Vec3::X.rotate_y(random.in_range(0.0..TAU)));
    let range_m = |direction: &Vec3| {
        let hit = client.cast_ray(me.eye, me.eye + *direction * WATCH_RANGE_M, Blocks::SIGHT);
        hit.map_or(WATCH_RANGE_M, |hit| hit.point.distance(me.eye))
    };
    directions.into_iter().max_by_key(|direction| range_m(direction).to_bits()).unwrap_or(Vec3::X)
}
