//! The real window, turned by a mouse that reports only the axes that moved, as real mice do.
//!
//! Xvfb cannot make such events, and its mouse has no wheel axis. So this test runs Xorg with its
//! `dummy` screen and its `inputtest` driver, which takes events from a socket.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};

use tickshot::glam::Vec3;

use crate::window::{Display, Observer, Process, Range};

const XORG_CONFIG: &str = r#"
Section "ServerFlags"
    Option "AutoAddDevices" "false"
    Option "AutoAddGPU" "false"
EndSection
Section "Device"
    Identifier "screen"
    Driver "dummy"
    VideoRam 16384
EndSection
Section "InputDevice"
    Identifier "mouse"
    Driver "inputtest"
    Option "CorePointer"
    Option "DeviceType" "Pointer"
    Option "SocketPath" "mouse"
EndSection
Section "InputDevice"
    Identifier "keyboard"
    Driver "inputtest"
    Option "CoreKeyboard"
    Option "DeviceType" "Keyboard"
    Option "SocketPath" "keyboard"
EndSection
"#;

/// The axes of `inputtest`'s pointer, which are also libinput's.
const RIGHT: usize = 0;
const DOWN: usize = 1;
const WHEEL: usize = 3;
const NOTCH: f64 = 120.0;

fn start_xorg(folder: &Path) -> Display {
    std::fs::write(folder.join("xorg.conf"), XORG_CONFIG).unwrap();
    // On Debian, `Xorg` on the path is a wrapper that admits only users at the console.
    let program = Some("/usr/lib/xorg/Xorg").filter(|path| Path::new(path).exists()).unwrap_or("Xorg");
    let mut command = Command::new(program);
    command.args("-displayfd 1 -nolisten tcp -noreset -config xorg.conf -logfile xorg.log".split(' '));
    command.current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = Process(command.spawn().expect("Xorg runs"));
    let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
    let log = || std::fs::read_to_string(folder.join("xorg.log"));
    let number = number.unwrap_or_else(|| panic!("Xorg did not start: {:?}", log())).unwrap();
    Display { name: format!(":{number}"), _server: server }
}

/// Speaks the protocol in Xorg's `xf86-input-inputtest-protocol.h`.
struct Mouse(UnixStream);

impl Mouse {
    fn connect(socket: &Path) -> Self {
        let mut mouse = Self(UnixStream::connect(socket).unwrap());
        // This asks for version 1.0, and reads the driver's own version.
        mouse.send(0, &[1_u16, 0].map(u16::to_ne_bytes).concat());
        mouse.0.read_exact(&mut [0; 12]).unwrap();
        mouse
    }

    fn send(&mut self, kind: u32, body: &[u8]) {
        let header = [8 + body.len() as u32, kind].map(u32::to_ne_bytes).concat();
        self.0.write_all(&[&header, body].concat()).unwrap();
    }

    /// Sends an `xf86ITEventMotion` that is relative and has one axis.
    fn move_along(&mut self, axis: usize, counts: f64) {
        const MASK_AT: usize = 12;
        const VALUES_AT: usize = 24;
        let mut body = [0; VALUES_AT + 2 * 64 * 8];
        body[MASK_AT] = 1 << axis;
        body[VALUES_AT + 8 * axis..][..8].copy_from_slice(&counts.to_ne_bytes());
        self.send(2, &body);
    }
}

#[test]
#[ignore = "needs Xorg with its dummy driver, xdotool and OpenGL"]
fn wheel_only_changes_weapon_and_motion_along_one_axis_turns_about_that_axis() {
    let Range { folder, mut observer, running: _running, .. } = Range::start();
    let display = start_xorg(folder.path());
    let mut mouse = Mouse::connect(&folder.path().join("mouse"));
    let _game = Range::open_window(folder.path(), &display);
    observer.until("the player joins", |observer| observer.faces(Vec3::NEG_X));
    // Once the player has walked, the click before that has captured the mouse.
    display.send("mousemove 100 100 click 1 keydown w");
    observer.until("W walks", |observer| observer.figure().is_some_and(|figure| figure.position.x < -0.1));
    display.send("keyup w");

    let weapon = |observer: &Observer| observer.figure().map(|figure| figure.weapon);
    let first_weapon = weapon(&observer);
    mouse.move_along(WHEEL, NOTCH);
    observer.until("the wheel changes weapon", |observer| weapon(observer) != first_weapon);
    assert!(observer.faces(Vec3::NEG_X), "the wheel turned the view: {:?}", observer.figure());

    // Each count is 0.1°.
    mouse.move_along(DOWN, 450.0);
    observer.until("it is 45° down", |observer| observer.faces(Vec3::new(-1.0, -1.0, 0.0)));
    mouse.move_along(RIGHT, 900.0);
    observer.until("it is a quarter right", |observer| observer.faces(Vec3::new(0.0, -1.0, -1.0)));
}
