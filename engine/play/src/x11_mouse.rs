//! Reads the mouse's raw motion on X11, through a connection of its own.
//!
//! An XInput event lists values only for the axes that moved, and a mask says which those are.
//! miniquad ignores the mask, so it reports vertical motion and the wheel as horizontal motion.

use anyhow::{Result, ensure};
use tickshot::glam::Vec2;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{ConnectionExt, Device, EventMask, Fp3232, XIEventMask};
use x11rb::rust_connection::RustConnection;

/// From this version on, raw events also arrive while another connection has grabbed the pointer.
const XINPUT_VERSION: (u16, u16) = (2, 1);

pub struct X11Mouse(RustConnection);

impl X11Mouse {
    pub fn open() -> Result<Self> {
        let (connection, screen) = RustConnection::connect(None)?;
        let version = connection.xinput_xi_query_version(XINPUT_VERSION.0, XINPUT_VERSION.1)?.reply()?;
        ensure!((version.major_version, version.minor_version) >= XINPUT_VERSION, "XInput is older than 2.1");
        // Selecting all devices would report each motion twice: from the mouse, and from its master.
        let motion = EventMask { deviceid: Device::ALL_MASTER.into(), mask: vec![XIEventMask::RAW_MOTION] };
        connection.xinput_xi_select_events(connection.setup().roots[screen].root, &[motion])?.check()?;
        Ok(Self(connection))
    }

    /// Returns the next motion that has arrived, in counts to the right and down.
    pub fn poll_motion(&self) -> Option<Vec2> {
        // If the X server has gone, the window's own connection ends the program.
        while let Ok(Some(event)) = self.0.poll_for_event() {
            if let Event::XinputRawMotion(event) = event {
                return Some(motion_of(&event.valuator_mask, &event.axisvalues_raw));
            }
        }
        None
    }
}

/// Axes 0 and 1 are the motion. The wheels come after them.
fn motion_of(mask: &[u32], values: &[Fp3232]) -> Vec2 {
    let moved_axes = (0..2).filter(|axis| mask.first().is_some_and(|bits| bits & (1 << axis) != 0));
    let mut motion = Vec2::ZERO;
    for (axis, value) in moved_axes.zip(values) {
        motion[axis] = (f64::from(value.integral) + f64::from(value.frac) / 2_f64.powi(32)) as f32;
    }
    motion
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_belong_to_the_axes_in_the_mask() {
        let whole = |integral| Fp3232 { integral, frac: 0 };
        assert_eq!(motion_of(&[0b0011], &[whole(3), whole(-4)]), Vec2::new(3.0, -4.0));
        assert_eq!(motion_of(&[0b0010], &[whole(5)]), Vec2::new(0.0, 5.0));
        // libinput reports a notch of the wheel as 120 on axis 3.
        assert_eq!(motion_of(&[0b1000], &[whole(120)]), Vec2::ZERO);
        assert_eq!(motion_of(&[0b1001], &[whole(2), whole(120)]), Vec2::new(2.0, 0.0));
        assert_eq!(motion_of(&[0b0001], &[Fp3232 { integral: -1, frac: 3 << 30 }]), Vec2::new(-0.25, 0.0));
        assert_eq!(motion_of(&[], &[]), Vec2::ZERO);
    }
}
