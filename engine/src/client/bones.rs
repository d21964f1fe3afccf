//! The calls that give an engine each player's bones and clips. `docs/animation.md` says how to use them.

use tickshot_sim::character::CharacterId;
use tickshot_sim::input::PlayerId;
use tickshot_sim::pose::Figure;
use tickshot_sim::rig::{Animation, BonePose, Skeleton};

use super::WorldView;

impl<'a> WorldView<'a> {
    /// Returns the pose in world space of any visible player. For the local player, it is the predicted pose at the
    /// time at which the camera is drawn.
    pub fn figure(self, player: PlayerId) -> Option<Figure> {
        let Some(local) = self.local().filter(|local| local.id() == player) else {
            return self.other(player);
        };
        let me = self.me()?;
        let mut figure = local.prediction.interpolated_body.posture(local.life?, local.render_time);
        figure.position = me.feet;
        figure.armour = me.armour;
        figure.weapon = me.inventory[usize::from(me.slot)].map(|held| held.weapon);
        figure.aiming = me.aiming;
        figure.reloading = me.reloading;
        Some(figure)
    }

    /// Returns the bones and clips of one of the match's characters, once the content is known.
    pub fn skeleton(self, character: CharacterId) -> Option<&'a Skeleton> {
        self.assets()?.poser.skeleton(character)
    }

    /// Returns the bones of `figure`, exactly as its [hitboxes](Self::hitboxes) are posed. They are in the order of its
    /// character's [`Skeleton::bones`].
    pub fn bones(self, figure: &Figure) -> impl Iterator<Item = BonePose> + use<'a> {
        self.assets().map(|assets| assets.poser.skeleton_pose(figure)).into_iter().flatten()
    }

    /// Returns the clips, aim and lean that those bones are made from, once the content is known.
    pub fn animation(self, figure: &Figure) -> Option<Animation> {
        self.assets().map(|assets| assets.poser.animation(figure))
    }
}
